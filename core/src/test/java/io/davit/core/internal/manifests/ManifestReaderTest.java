package io.davit.core.internal.manifests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.claims.InputException;
import io.davit.core.claims.Manifests;
import io.davit.core.internal.objects.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ManifestReaderTest {
  private static final String CLEAN =
      """
      apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata:
        name: fast
      provisioner: kubernetes.io/glusterfs
      allowVolumeExpansion: true
      parameters:
        gidMin: "2000"
        snapfactor: "1.10"
        mode: "0750"
        restauthenabled: "false"
      ---
      apiVersion: v1
      kind: Secret
      metadata:
        name: key
      data:
        key: Y2FuYXJ5
      ---
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        storageClassName: fast
        accessModes:
        - ReadWriteMany
        resources:
          requests:
            storage: 1.5Gi
      """;

  private static List<ObjectNode> read(byte[] bytes) {
    ManifestReader reader = new ManifestReader("default");
    reader.read("in.yaml", new ByteArrayInputStream(bytes));
    return reader.manifests().stream().map(Manifest::json).toList();
  }

  private static List<ObjectNode> read(String text) {
    return read(text.getBytes(UTF_8));
  }

  static Stream<String> sameAsClean() {
    List<ObjectNode> clean = read(CLEAN);
    ObjectNode list =
        Json.object().put("apiVersion", "v1").put("kind", "List").set("items", Json.array(clean));
    return Stream.of(
        "\uFEFF" + CLEAN.replace("---\n", "---\n\uFEFF"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  # why\n"),
        "---\n# nothing\n---\n" + CLEAN.replace("---", "...\n---\n---") + "---\n",
        CLEAN.replace("\"", "").replace("Expansion: true", "Expansion: yes"),
        CLEAN.replace("data:\n  key: Y2FuYXJ5", "data:\n  key: b2xk\nstringData:\n  key: canary"),
        CLEAN.replace("Y2FuYXJ5", "|\n    Y2Fu\n    YXJ5"),
        CLEAN.replace("1.5Gi", "1610612736"),
        CLEAN.replace("  gidMin: \"2000\"", "  <<: [&a {gidMin: 2000, mode: lost}, *a]"),
        CLEAN + "---\n" + CLEAN + "---\napiVersion: v1\nkind: Service\nmetadata: {name: x}\n",
        CLEAN.replace(
                "  name: data",
                """
              name: data
              namespace: default
              uid: 1234
              resourceVersion: "7"
              creationTimestamp: 2024-01-01T00:00:00Z
              finalizers: [kubernetes.io/pvc-protection]
              managedFields: [{fieldsV1: {"f:spec": {}}}]
              labels:
              annotations: {pv.kubernetes.io/bind-completed: "yes", kubectl.kubernetes.io/last-applied-configuration: "{}"}\
            """)
            + "  volumeMode: Filesystem\n  dataSource: null\nstatus: {phase: Bound}\n",
        clean.stream()
            .map(Json::write)
            .collect(Collectors.joining("\n- ", "apiVersion: v1\nkind: List\nitems:\n- ", "\n")),
        list.toPrettyString().replace("  ", "\t").replace("/", "\\/"),
        clean.stream().map(Json::write).collect(Collectors.joining("\n")),
        clean.stream().map(Json::write).collect(Collectors.joining("\n---\n")));
  }

  @ParameterizedTest
  @MethodSource
  void sameAsClean(String text) {
    assertThat(read(text)).isEqualTo(read(CLEAN));
  }

  @Test
  void valuesKeepTheirSpelling() {
    List<ObjectNode> objects = read(CLEAN.replace("\"", ""));
    assertThat(Json.textMap(objects.get(1).path("parameters")))
        .isEqualTo(
            Map.of(
                "gidMin",
                "2000",
                "snapfactor",
                "1.10",
                "mode",
                "0750",
                "restauthenabled",
                "false"));
    assertThat(objects.get(2).at("/spec/resources/requests/storage").asText()).isEqualTo("1536Mi");
  }

  @Test
  void utf16IsReadAndOtherEncodingsAreNamed() {
    assertThat(read(("\uFEFF" + CLEAN).getBytes(StandardCharsets.UTF_16LE))).isEqualTo(read(CLEAN));
    assertThat(read(CLEAN.getBytes(StandardCharsets.UTF_16))).isEqualTo(read(CLEAN));
    assertThatThrownBy(() -> read((CLEAN + "# caf\u00e9\n").getBytes(StandardCharsets.ISO_8859_1)))
        .hasMessage("in.yaml:31: this is not UTF-8 text; save the file as UTF-8");
  }

  @Test
  void anInTreeSourceKeepsItsNumbersAndBooleans() {
    ObjectNode volume =
        read("apiVersion: v1\nkind: PersistentVolumeList\nitems:\n- metadata: {name: v}\n  spec: {capacity: {storage: 1e9}, iscsi: {lun: 0, readOnly: true, iqn: '7'}}")
            .get(0);
    assertThat(Json.plainMap(volume.at("/spec/iscsi")))
        .isEqualTo(Map.of("lun", 0L, "readOnly", true, "iqn", "7"));
  }

  static Stream<Arguments> refused() {
    String claim = "in.yaml:20: PersistentVolumeClaim \"data\": ";
    return Stream.of(
        arguments(
            "storageClassName",
            "storageClassname",
            claim
                + "spec: unknown field \"storageClassname\" (did you mean \"storageClassName\"?)"),
        arguments(
            "1.5Gi",
            "5GB",
            claim + "spec.resources.requests.storage: \"5GB\" is not a size: write 5Gi or 5G"),
        arguments("1.5Gi", "5gi", "write 5Gi"),
        arguments("1.5Gi", "0", "must be more than zero"),
        arguments("1.5Gi", "", "spec.resources.requests.storage: this field is required"),
        arguments("\n  - ReadWriteMany", " ReadWriteMany", "spec.accessModes: this takes a list"),
        arguments("- ReadWriteMany", "- ReadWriteMay", "did you mean \"ReadWriteMany\""),
        arguments("- ReadWriteMany", "- ReadWriteMany\n  - ReadWriteOncePod", "cannot be combined"),
        arguments(
            "spec:",
            "spec:\n  dataSource: {kind: VolumeSnapshot, name: s}",
            claim
                + "spec.dataSource.kind: a source is a PersistentVolumeClaim, or a VolumeSnapshot with apiGroup"),
        arguments("spec:", "spec:\n  dataSourceRef: {name: s}", "spec.dataSourceRef"),
        arguments(
            "spec:",
            "spec:\n  selector: {matchExpressions: [{key: a, operator: In}]}",
            "In needs values"),
        arguments("  mode:", "  gidMin: 1\n  mode:", "in.yaml:10: duplicate key \"gidMin\""),
        arguments("---\n", "", "put a line with --- between documents"),
        arguments("kind: Secret", "kind: secret", "did you mean \"Secret\""),
        arguments("kind: Secret", "Kind: Secret", "in.yaml:13: the field \"kind\" is missing"),
        arguments("storage.k8s.io/v1", "v1", "apiVersion: write storage.k8s.io/v1"),
        arguments("name: data", "name: ../data", "metadata.name"),
        arguments(
            "  name: key", "\tname: key", "in.yaml:16: this is not valid YAML: indent with spaces"),
        arguments("  name: key", "\u00a0\u00a0name: key", "no-break space"),
        arguments("apiVersion: v1", "apiVersion:\u00a0v1", "no-break space"),
        arguments("kind: PersistentVolumeClaim", "kind: PVC", "unknown kind \"PVC\""),
        arguments(CLEAN, "{apiVersion: v1, kind: Lsit, items: []}", "did you mean \"List\""),
        arguments("name: data", "name: \"a\\nb\"", "\"a?b\" is not an object name"),
        arguments(
            "Expansion: true", "Expansion: maybe", "allowVolumeExpansion: write true or false"),
        arguments("name: key", "name: {{ .Name }}", "template"),
        arguments("1.5Gi", "1Gi\n---\n" + CLEAN, "given twice"),
        arguments("Y2FuYXJ5", "canary!", "data.key: this is not base64"),
        arguments("Y2FuYXJ5", "*canary", "quote a value that starts with *"),
        arguments("Y2FuYXJ5", "!canary x", "quote a value that starts with !"),
        arguments("Y2FuYXJ5", "!canary!x y", "not valid YAML"),
        arguments("Y2FuYXJ5", "\"canary", "not valid YAML"),
        arguments("Y2FuYXJ5", "&loop [*loop]", "no finished anchor"),
        arguments(CLEAN, "{\"kind\": \"Secret\",\n\t\"key\": canary}", "in.yaml:"),
        arguments(CLEAN, "{\"kind\": \"Secret\", \"kind\": 1}", "duplicate key \"kind\""),
        arguments(CLEAN, "# nothing\n", "the input holds no objects"),
        arguments(CLEAN, "apiVersion: v1\nkind: List\nitmes: []", "did you mean \"items\""));
  }

  @ParameterizedTest(name = "{2}")
  @MethodSource
  void refused(String from, String to, String message) {
    assertThatThrownBy(() -> read(CLEAN.replace(from, to)))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("canary");
  }

  @Test
  void everyProblemIsToldAtOnce() {
    assertThat(
            catchThrowable(
                    () ->
                        read(
                            CLEAN
                                .replace("provisioner", "provisoner")
                                .replace("1.5Gi", "x")
                                .replace("Y2FuYXJ5", "a_b")))
                .getMessage())
        .hasLineCount(3);
  }

  @Test
  void aFolderGivesItsManifestsAndNotesOtherKinds(@TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve("a.YML"), CLEAN);
    Files.writeString(
        folder.resolve("b.json"),
        "{\"apiVersion\": \"apps/v1\", \"kind\": \"Deployment\", \"metadata\": {\"name\": \"web\"}}");
    Files.writeString(folder.resolve("notes.txt"), "not a manifest");
    Files.writeString(folder.resolve("._a.yaml"), "left by an archiver");

    Manifests manifests = Manifests.builder("team").add(folder).build();

    assertThat(manifests.claims()).containsExactly(ObjectRef.of("team", "data"));
    assertThat(manifests.skipped())
        .singleElement()
        .asString()
        .contains("b.json:1: Deployment \"web\" is skipped");
  }

  @Test
  void damagedInputGivesOnlyTypedErrors() {
    Random random = new Random(11);
    List<String> seeds = sameAsClean().toList();
    List<String> pieces =
        List.of(
            ":",
            "- ",
            "\n",
            "  ",
            "{",
            "}",
            "[",
            "]",
            "\"",
            "'",
            "&a ",
            "*a",
            "!!int ",
            "? ",
            "|",
            ">-",
            "\\U7FFFFFFF",
            "\\x",
            "%YAML 9.9\n",
            "<<: ",
            "null",
            "\0",
            "\u2028",
            "---\n",
            ",",
            "1e999");
    int accepted = 0;
    for (int round = 0; round < 2500; round++) {
      StringBuilder text = new StringBuilder(seeds.get(random.nextInt(seeds.size())));
      for (int edit = random.nextInt(3); edit >= 0; edit--) {
        int at = random.nextInt(text.length());
        text.replace(at, at + random.nextInt(12), pieces.get(random.nextInt(pieces.size())));
      }
      Throwable thrown = catchThrowable(() -> read(text.toString()));
      if (thrown == null) {
        accepted++;
      } else {
        assertThat(thrown).as("%s", text).isInstanceOf(InputException.class);
      }
    }
    assertThat(accepted).isBetween(20, 1500);
  }
}
