package io.davit.core.internal.node;

import static io.davit.core.Failures.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What releases have stored in a home. These samples must open in every later one. */
class StoredFormatsTest {
  private static final String NODE_RECORD =
      """
      {"version": 1, "plugin": "iscsi", "stagingPath": "/stage", "attachedByUs": true, "stagedReadOnly": true,
       "origins": ["8:0 xfs /dev/sdx /"], "awaitingRebind": ["/mnt/a"],
       "fsGroup": 7, "device": "/dev/sdx", "attachment": {"lun": "1"}, "targets": {"/mnt/a": {"readOnly": true}},
       "volume": {"driver": "iscsi.davit.io", "handle": "v1:a", "name": "a", "sizeBytes": 9, "volumeMode": "Block",
         "fsType": "xfs", "readOnly": true, "node": "n1", "accessModes": ["ReadOnlyMany"], "mountOptions": ["noatime"],
         "attributes": {"iqn": "i"}, "annotations": {"davit.io/set.iqn": "j"}, "secretRefs": {"MOUNT": "team/chap"}}}
      """;

  @TempDir Path home;

  private void store(String path, String content) {
    PrivateFiles.write(home.resolve(path), content.getBytes(UTF_8));
  }

  static List<String> nodeRecords() {
    return List.of(
        NODE_RECORD,
        NODE_RECORD.replace(
            "\"version\": 1,", "\"version\": 2, \"otherStagingPaths\": [\"/ro\"],"));
  }

  @ParameterizedTest
  @MethodSource("nodeRecords")
  void aNodeRecordOpensWholeAndIsWrittenBackTheSame(String sample) throws IOException {
    String file = "node/iscsi/c9eac6694eb5c5074c7ded2bd29424e7.json";
    store(file, sample);
    Files.createSymbolicLink(
        Files.createDirectory(home.resolve("targets")).resolve("f72353b3dcd8f57a161d17dcd485f138"),
        Path.of("..", file));
    NodeRecords records = new NodeRecords(home);

    NodeRecord record = records.holding(Path.of("/mnt/a")).orElseThrow();
    records.save(record);

    assertThat(record.volume.attribute("iqn")).contains("j");
    assertThat(new ObjectMapper().readTree(home.resolve(file).toFile()))
        .isEqualTo(new ObjectMapper().readTree(sample));
  }

  @Test
  void aNewerRecordIsRefusedAndADamagedOneCountsAsLost() {
    store("node/iscsi/c9eac6694eb5c5074c7ded2bd29424e7.json", "{\"version\": 3}");
    assertFails(ErrorKind.UNSUPPORTED, () -> new NodeRecords(home).find("iscsi", "v1:a"))
        .hasMessageContaining("newer");

    store("node/iscsi/c9eac6694eb5c5074c7ded2bd29424e7.json", "{\"vers");
    assertThat(new NodeRecords(home).find("iscsi", "v1:a")).isEmpty();
  }

  @Test
  void aLocalVolumeOpensByItsHandle() {
    store(
        "plugins/local/volumes/pvc-1/volume.json",
        "{\"version\": 1, \"name\": \"pvc-1\", \"kind\": \"directory\", \"sizeBytes\": 5}");
    store("plugins/local/volumes/pvc-1/data/file", "kept");

    try (Davit davit = Davit.builder().home(home).privileged(false).build()) {
      davit.mount(Volume.builder("local.davit.io").handle("v1:pvc-1").build(), home.resolve("mnt"));

      assertThat(home.resolve("mnt/file")).hasContent("kept");
      assertFails(
          ErrorKind.NOT_FOUND,
          () -> davit.delete(Volume.builder("local").handle("v1:../..").build()));
    }
  }
}
