package io.davit.lab.iscsi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.VolumeSpec;
import io.davit.lab.support.Guest;
import io.davit.lab.support.Shell;
import io.davit.lab.support.SqliteWriter;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Copies of volumes that are in use, in the xfs pools of the real targets. */
class ReflinkTest extends LabCase {
  @Test
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void eachSnapshotOfABusyDatabaseOnLioHoldsEveryEarlierCommit() {
    Map<String, String> parameters = Target.LIO.parameters();
    GuestDavit.run(
        davit -> GuestDavit.provision(davit, spec("db", "300Mi", parameters).fsType("xfs")));
    GuestDavit.mount("db");
    Map<String, Long> commitsBefore = new LinkedHashMap<>();
    try (SqliteWriter writer = new SqliteWriter(Path.of("/mnt/db"), Guest::command)) {
      for (int round = 0; round < (FULL ? 20 : 1); round++) {
        String name = "round-" + round;
        commitsBefore.put(name, writer.awaitCommit());
        GuestDavit.run(davit -> davit.snapshots().take(GuestDavit.volume("db"), name));
      }
      writer.awaitCommit();
    }

    for (Map.Entry<String, Long> round : commitsBefore.entrySet()) {
      restoreBesideItsSource(round.getKey(), parameters);
      SqliteWriter.assertHolds(Path.of("/mnt/copy"), Guest::command, round.getValue());
      assertThat(fileSystemMebibytes("/mnt/copy")).isGreaterThan(300);
      remove("copy");
    }
    remove("db");
  }

  @Test
  void aCloneOnTgtHasUnsyncedFilesMountsBesideItsSourceAndGrows() {
    Map<String, String> parameters = Target.TGT.parameters();
    GuestDavit.provision("files", "iscsi", parameters, VolumeMode.FILESYSTEM);
    GuestDavit.mount("files");
    String sum = Guest.bash("head -c 4M /dev/urandom | tee /mnt/files/data | md5sum");

    GuestDavit.run(
        davit ->
            GuestDavit.provision(
                davit, spec("copy", "64Mi", parameters).fromVolume(GuestDavit.volume("files"))));
    write("/mnt/files/data");
    GuestDavit.mount("copy");

    assertThat(checksum("/mnt/copy/data")).isEqualTo(sum);
    assertThat(fileSystemMebibytes("/mnt/copy")).isGreaterThan(40);
    assertThat(Guest.bash("cat /sys/block/sd*/device/wwid").lines())
        .hasSize(2)
        .doesNotHaveDuplicates();
    remove("copy");
    remove("files");
  }

  /** A raw volume is not frozen, and a direct write sends the target no flush. */
  @Test
  void aSnapshotHasWhatTgtHasAcknowledgedAndOnlyCached() {
    GuestDavit.provision("raw", "iscsi", Target.TGT.parameters(), VolumeMode.BLOCK);
    GuestDavit.mount("raw");
    String sum =
        Guest.bash(
            "head -c 4M /dev/urandom >/run/data; dd if=/run/data of=/mnt/raw bs=1M oflag=direct status=none; md5sum </run/data");

    GuestDavit.run(davit -> davit.snapshots().take(GuestDavit.volume("raw"), "raw"));

    String file = Target.TGT_POOL + "/snapshot.*.img";
    assertThat(Shell.bash("filefrag -v " + file)).contains("shared");
    write("/mnt/raw");
    assertThat(Shell.bash("head -c 4M " + file + " | md5sum").strip()).isEqualTo(sum);
    remove("raw");
    GuestDavit.run(davit -> davit.snapshots().delete(davit.snapshots().find("raw").orElseThrow()));
  }

  private static void restoreBesideItsSource(String name, Map<String, String> parameters) {
    GuestDavit.run(
        davit -> {
          Snapshot snapshot = davit.snapshots().find(name).orElseThrow();
          Volume copy =
              GuestDavit.provision(davit, spec("copy", "400Mi", parameters).fromSnapshot(snapshot));
          assertThat(copy.attribute("wwid")).isNotEqualTo(snapshot.source().attribute("wwid"));
          davit.snapshots().delete(snapshot);
        });
    GuestDavit.mount("copy");
  }

  private static void remove(String name) {
    GuestDavit.unmount(name);
    GuestDavit.delete(name);
  }

  private static VolumeSpec.Builder spec(String name, String size, Map<String, String> parameters) {
    return VolumeSpec.builder(name, "iscsi").size(size).parameters(parameters);
  }
}
