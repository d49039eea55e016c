package io.davit.plugins.azurefile;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Parameter;
import io.davit.api.Parameters;
import io.davit.api.Secret;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParsingTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String SEED = "20260301";
  private static final String SHARE_RULE = "(?=.{3,63}$)[a-z0-9]+(-[a-z0-9]+)*";
  private static final Map<String, String> CONFIG =
      Map.of(
          "resourceManagerEndpoint", "https://127.0.0.1",
          "activeDirectoryEndpoint", "https://127.0.0.1",
          "storageEndpointSuffix", "invalid",
          "tenantId", "t",
          "subscriptionId", "s",
          "aadClientId", "c",
          "aadClientCertPath", "/none",
          "resourceGroup", "g",
          "location", "l");

  /** Few distinct pieces, so that near twins are common. */
  @Provide
  Arbitrary<String> names() {
    return joined("a", "A", "1", "-", "---", "_", ".", "é", "-dynamic-", "dynamic", "x".repeat(30));
  }

  @Provide
  Arbitrary<String> noise() {
    return Arbitraries.oneOf(
        Arbitraries.strings().ofMaxLength(40),
        joined(
            "{",
            "}",
            "[",
            "\"",
            ":",
            ",",
            "=",
            "/",
            "\\",
            "..",
            "%s",
            "\0",
            "\n",
            " ",
            "a",
            "1e999",
            "null",
            "https://",
            "[::1]",
            ":99999999999",
            "a-".repeat(3000),
            "[".repeat(3000)));
  }

  private static Arbitrary<String> joined(String... pieces) {
    return Arbitraries.of(pieces).list().ofMaxSize(6).map(list -> String.join("", list));
  }

  @Property(seed = SEED, tries = 200)
  void shareNamesAreValidAndDistinctForAnyClusterAndVolume(
      @ForAll("names") String a, @ForAll("names") String b, @ForAll("noise") String c) {
    Set<String> parts = new HashSet<>();
    for (String part : List.of(a, b, c)) {
      parts.addAll(List.of(part, part.toUpperCase(Locale.ROOT), part + "-"));
    }
    parts.addAll(List.of(a + "-dynamic-" + b, b + "-dynamic-" + a, a + "-dynamic", "dynamic-" + b));

    assertThat(parts.stream().flatMap(x -> parts.stream().map(y -> AzureNames.shareFor(x, y))))
        .doesNotHaveDuplicates()
        .allMatch(Pattern.compile(SHARE_RULE).asMatchPredicate());
  }

  @Test
  void usualNamesStayReadable() {
    String volume = "pvc-0a1b2c3d-0000-4000-8000-0123456789ab";

    assertThat(AzureNames.shareFor("kubernetes", volume)).isEqualTo("kubernetes-dynamic-" + volume);
    assertThat(AzureNames.shareFor("a-very-long-cluster-name", volume))
        .hasSize(63)
        .endsWith("-dynamic-" + volume);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "skuName | Premium_LSR | did you mean \"Premium_LRS\"",
        "tags | a=1,b | \"b\" is not a tag",
        "tags | a=1, | \"\" is not a tag",
        "tags | =x | is not a tag",
        "tags | a=1,A=2 | given twice",
        "tags | a/b=1 | none of",
        "tags | davit-secret-namespace=rival | Davit's own",
        "shareName | a--b | not a share name",
        "shareName | ab | not a share name",
        "shareName | Data | not a share name",
        "shareName | ${pvc.name} | is none of ${pvc.metadata.name}",
        "shareName | ${pvc.metadata.name}_x | not a share name",
        "shareNamePrefix | Team | not a prefix",
        "folderName | a/../b | not a folder",
        "protocol | nfs | Davit lacks",
        "allowSharedKeyAccess | false | Davit lacks",
        "storageAccount | my-account | not a storage account name",
        "resourceGroup | .. | not a resource group name",
        "secretNamespace | Team | not a namespace",
        "server | host:445 | no port",
        "fileEndpoint | http://127.0.0.1 | https://HOST",
        "fileEndpoint | https://127.0.0.1/path | https://HOST"
      })
  void aBadParameterIsNamedWithItsCause(String name, String value, String cause) {
    AzureTestBase.assertFails(
        ErrorKind.INVALID,
        () -> ClassParameters.validate(Parameters.parse(ClassParameters.ALL, Map.of(name, value))),
        "parameter " + name,
        cause);
  }

  @Property(seed = SEED, tries = 500)
  void parametersAndVolumesYieldOnlyTypedErrors(@ForAll("noise") String text) {
    for (Parameter<?> parameter : ClassParameters.ALL) {
      acceptsOrRefuses(
          () ->
              ClassParameters.validate(
                  Parameters.parse(ClassParameters.ALL, Map.of(parameter.name(), text))));
    }
    Volume volume =
        Volume.builder("azurefile").handle("v1:a").attribute("shareName", "abc" + text).build();
    acceptsOrRefuses(() -> assertThat(new ShareVolume(volume).path()).doesNotContain(",", "/../"));
    acceptsOrRefuses(
        () -> assertThat(AccountKey.of("abc", Secret.of(text)).keyFor("abc").reveal()).isBase64());
  }

  @Property(seed = SEED, tries = 500)
  void cloudConfigurationsYieldOnlyTypedErrors(@ForAll("noise") String text) {
    Map<String, String> environment =
        Map.of("AZURE_POD_IDENTITY_AUTHORITY_HOST", "http://127.0.0.1");
    acceptsOrRefuses(
        () ->
            CloudConfig.parse(
                text, CloudConfig.Author.PROCESS, environment, (manager, cloud) -> Map.of()));
    for (String field : CONFIG.keySet()) {
      ObjectNode config = JSON.valueToTree(CONFIG);
      String json = config.put(field, text).toString();
      acceptsOrRefuses(
          () ->
              CloudConfig.parse(
                  json, CloudConfig.Author.PROCESS, environment, (manager, cloud) -> Map.of()));
    }
  }

  private static void acceptsOrRefuses(Runnable parsing) {
    try {
      parsing.run();
    } catch (StorageException e) {
      assertThat(e.kind()).isEqualTo(ErrorKind.INVALID);
    }
  }
}
