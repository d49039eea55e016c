package io.davit.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.manifests.ManifestReader;
import io.davit.core.internal.objects.Key;
import java.io.ByteArrayInputStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class YamlOutputTest {
  static Stream<String> awkwardTexts() {
    return Stream.of(
        "yes",
        "1e9",
        "0x1F",
        "a: b",
        "a #b",
        "x ",
        "line\nbreak",
        "",
        "~",
        "\u0001",
        "\ud83d\ude00".repeat(40_000),
        "a" + "\ud83d\ude00".repeat(40_000));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("awkwardTexts")
  void textSurvivesBeingWrittenAndReadAgain(String value) {
    ObjectNode storageClass = Key.storageClass("any").newObject().put("provisioner", "any");
    storageClass.putObject("parameters").put("value", value);
    ManifestReader reader = new ManifestReader("default");

    reader.read("yaml", new ByteArrayInputStream(YamlOutput.write(storageClass).getBytes(UTF_8)));

    assertThat(reader.manifests().get(0).json().at("/parameters/value").textValue())
        .isEqualTo(value);
  }

  @Test
  void whatKubectlWouldMisreadIsQuoted() {
    assertThat(YamlOutput.write(Json.object().put("a", "on").put("b", "1_000").put("c", "5Gi")))
        .isEqualTo("a: \"on\"\nb: \"1_000\"\nc: 5Gi\n");
  }
}
