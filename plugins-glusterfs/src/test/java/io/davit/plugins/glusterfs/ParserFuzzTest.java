package io.davit.plugins.glusterfs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.HttpResponse;
import io.davit.standin.gluster.FakeGlusterServers;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Seeded mutations of good input give a safe value or a typed error, and nothing else. */
class ParserFuzzTest {
  private static final String[] PIECES =
      "../|/|-|,|:|'|\"|\n| |\t|$(x)|`|;|*|\\|[|]|{|}|<|>|&|%s|\0|é|null|99999999999999999999|@"
          .split("\\|");

  private static <T> void fuzz(String good, Function<String, T> parser, Consumer<T> check) {
    check.accept(parser.apply(good));
    Random random = new Random(20240229);
    int refused = 0;
    for (int round = 0; round < 1500; round++) {
      StringBuilder text = new StringBuilder(good);
      for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
        int at = random.nextInt(text.length() + 1);
        String piece = random.nextInt(4) == 0 ? "" : PIECES[random.nextInt(PIECES.length)];
        text.replace(at, Math.min(text.length(), at + random.nextInt(4)), piece);
      }
      try {
        check.accept(parser.apply(text.toString()));
      } catch (StorageException e) {
        refused++;
      }
    }
    assertThat(refused).isPositive();
  }

  private static <T> Function<String, T> parameter(Parameter<T> declared) {
    return text -> Parameters.parse(List.of(declared), Map.of(declared.name(), text)).get(declared);
  }

  @Test
  void pathsStayOneArgumentInsideTheirVolume() {
    fuzz(
        "/volume/some/directory",
        GlusterPath::parse,
        path -> {
          assertThat(path.toString()).doesNotContainPattern("[\\s:,*'\"$`;\\\\]|/\\.\\.(/|$)|^-");
          assertThat(GlusterPath.parse(path.toString())).isEqualTo(path);
        });
  }

  @Test
  void serversStayAddresses() {
    fuzz(
        "g1.example, 10.77.0.11,[fd00::1]",
        Servers::parse,
        servers -> assertThat(servers).isNotEmpty().allMatch(s -> s.matches("[\\w:.][-\\w:.]*")));
  }

  @Test
  void volumeOptionsStayTwoWordsToAShell() {
    fuzz(
        "client.ssl on, auth.allow 10.77.*",
        parameter(ClassParameters.VOLUME_OPTIONS),
        options ->
            assertThat(options).allMatch(option -> option.matches("\\w\\S* [^\\s;&$`'\"<>\\\\]+")));
  }

  @Test
  void otherParameters() {
    fuzz(
        "https://heketi.example:8443/a",
        HeketiAccess::parseUrl,
        url -> assertThat(URI.create(url + "/volumes").getHost()).isEqualTo(url.getHost()));
    fuzz("disperse:4:2", Durability::parse, d -> assertThat(d.minimumGib()).isBetween(1, 8));
    fuzz("team.a", VolumeNames::parsePrefix, p -> assertThat(p).matches("[-a-zA-Z0-9]+"));
    fuzz(
        "12.5",
        parameter(ClassParameters.SNAP_FACTOR),
        factor -> assertThat(factor.doubleValue()).isBetween(1.0, 100.0));
  }

  @Test
  void heketisVolumes() {
    fuzz(
        """
        {"id":"%s","name":"v","size":4,"gid":2000,"mount":{"glusterfs":{"hosts":["g1","g2"]}},
         "cluster":"%s","durability":{"type":"disperse","disperse":{"data":4}}}"""
            .formatted(Rig.A, Rig.B),
        text ->
            HeketiVolume.read(HeketiJson.of(HttpResponse.of(200, Map.of(), text.getBytes(UTF_8)))),
        volume -> {
          assertThat(volume.id()).matches("\\p{XDigit}{32}");
          assertThat(volume.sizeBytes()).isPositive();
          assertThat(volume.servers()).isNotEmpty().allMatch(Servers::isValid);
        });
  }

  @Test
  void glustersXml() {
    Function<String, GlusterXml> parser =
        text -> GlusterXml.of(CommandResult.of(Command.of("gluster"), 0, text, ""));
    fuzz(
        FakeGlusterServers.xml("", "<hard_limit>10485760</hard_limit>"),
        parser,
        xml -> assertThat(xml.text("opRet")).isNotEmpty());
    for (String hostile :
        List.of(
            "<!DOCTYPE a [<!ENTITY x \"0\">]><a><opRet>&x;</opRet></a>",
            FakeGlusterServers.xml("", "<a>".repeat(50_000) + "</a>".repeat(50_000)))) {
      assertThatThrownBy(() -> parser.apply(hostile)).hasMessageContaining("gave no answer");
    }
  }
}
