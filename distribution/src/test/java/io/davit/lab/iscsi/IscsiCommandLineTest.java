package io.davit.lab.iscsi;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.davit.lab.support.Guest;
import io.davit.lab.support.GuestJvm;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A volume's whole life on each target, as two homes see it from the command line. */
class IscsiCommandLineTest extends LabCase {
  private static final ObjectMapper JSON = new ObjectMapper();

  @ParameterizedTest
  @EnumSource
  void aVolumeIsMountedGrownHandedOverFencedAndDeleted(Target target) throws IOException {
    Home first = new Home("/run/first-" + target, "first");
    Home second = new Home("/run/second-" + target, "second");
    first.apply(secrets() + storageClass(target) + claim(Map.of("storageClassName", "san")));
    var exported =
        JSON.readTree(first.run("get", "volumes", "-o", "json").ok()).get("items").get(0);
    String iqn = exported.at("/spec/csi/volumeAttributes/iqn").asText();
    assertThat(exported.toString()).doesNotContain(Target.PASSWORD, "PRIVATE KEY");
    assertLoginIsRefused(target, iqn);

    first.run("mount", "data", "/mnt/first").ok();
    String sum = write("/mnt/first/file");
    assertThat(fileSystemMebibytes("/mnt/first")).isLessThan(33);
    try (Writer writer = new Writer("/mnt/first/busy")) {
      Shell.Result grown = first.run("expand", "data", "96Mi");
      if (target == Target.LIO) {
        grown.ok();
        assertThat(fileSystemMebibytes("/mnt/first")).isGreaterThan(80);
      } else {
        assertThat(grown.failed(1)).contains("in use");
      }
      second.apply(
          secrets()
              + exported
              + "\n---\n"
              + claim(
                  Map.of(
                      "storageClassName",
                      "san",
                      "volumeName",
                      exported.at("/metadata/name").asText())));
      assertThat(second.run("mount", "data", "/mnt/second").failed(1))
          .contains("attached to node first");
      writer.awaitMoreWrites();
    }
    first.run("unmount", "/mnt/first").ok();
    assertThat(sessions()).isEmpty();
    if (target == Target.TGT) {
      first.run("expand", "data", "96Mi").ok();
    }

    second.run("mount", "data", "/mnt/second").ok();
    assertThat(fileSystemMebibytes("/mnt/second")).isGreaterThan(80);
    assertThat(checksum("/mnt/second/file")).isEqualTo(sum);
    try (Writer writer = new Writer("/mnt/second/busy")) {
      first.run("detach", "data", "--node", "second", "--force").ok();
      assertThat(writer.awaitFailure())
          .containsAnyOf("Input/output error", "Read-only file system");
    }
    second.run("unmount", "/mnt/second").ok();

    target.restart();
    assertLoginIsRefused(target, iqn);
    first.run("delete", "claim", "data").ok();
  }

  /** The credentials are right, so only the missing attachment can be the reason. */
  private static void assertLoginIsRefused(Target target, String iqn) {
    String code =
        Guest.bash(
            """
            node() { iscsiadm -m node -T %s -p %s "$@" >&2; }
            node -o new
            key=node.session.auth
            node -o update -n $key.authmethod -v CHAP -n $key.username -v node -n $key.password -v %s \\
              -n node.session.initial_login_retry_max -v 1
            node --login || echo $?
            node -o delete
            """
                .formatted(iqn, target.portal, Target.PASSWORD));
    assertThat(code).as("iscsiadm's exit code").isEqualTo(target == Target.LIO ? "24" : "19");
  }

  private record Home(String path, String node) {
    Shell.Result run(String... arguments) {
      return withInput("", arguments);
    }

    void apply(String manifests) {
      withInput(manifests, "apply", "-f", "-").ok();
    }

    private Shell.Result withInput(String input, String... arguments) {
      return GuestJvm.davit(
          path,
          input,
          Stream.concat(Stream.of("--node-name", node), Stream.of(arguments))
              .toArray(String[]::new));
    }
  }

  private static String secrets() {
    return Stream.of("ssh", "chap")
        .map(
            name ->
                object(
                    "v1",
                    "Secret",
                    name,
                    Map.of("stringData", Objects.requireNonNull(Target.secrets().get(name)))))
        .collect(Collectors.joining());
  }

  private static String storageClass(Target target) {
    return object(
        "storage.k8s.io/v1",
        "StorageClass",
        "san",
        Map.of(
            "provisioner",
            "iscsi.davit.io",
            "allowVolumeExpansion",
            true,
            "parameters",
            target.parameters()));
  }

  private static String claim(Map<String, Object> fields) {
    Map<String, Object> spec = new HashMap<>(fields);
    spec.put("accessModes", List.of("ReadWriteOnce"));
    spec.put("resources", Map.of("requests", Map.of("storage", "32Mi")));
    return object("v1", "PersistentVolumeClaim", "data", Map.of("spec", spec));
  }

  private static String object(
      String version, String kind, String name, Map<String, Object> fields) {
    Map<String, Object> object = new HashMap<>(fields);
    object.putAll(Map.of("apiVersion", version, "kind", kind, "metadata", Map.of("name", name)));
    return "---\n" + JSON.valueToTree(object) + "\n---\n";
  }
}
