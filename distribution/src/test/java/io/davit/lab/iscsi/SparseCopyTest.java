package io.davit.lab.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.Intent;
import io.davit.core.NodeId;
import io.davit.core.VolumeSpec;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Copies in the real tgt host's ext4 pool, driven from this machine by two homes. */
class SparseCopyTest extends LabCase {
  private static final NodeId NODE = NodeId.of("writer", "iqn.2026-01.test.davit:writer");

  @TempDir Path folder;
  private Davit davit;
  private Davit other;
  private Volume source;

  @BeforeEach
  void makeASourceWithData() {
    davit = GuestDavit.builder(folder.resolve("home")).build();
    other = GuestDavit.builder(folder.resolve("other")).build();
    source = davit.provision(spec("data", Target.EXT4_POOL).build());
    Shell.bash("dd if=/dev/urandom of=" + fileOf(source) + " bs=1M seek=9 count=8 conv=notrunc");
  }

  @AfterEach
  void deleteTheSource() {
    davit.delete(source);
    davit.close();
    other.close();
  }

  @Test
  void aVolumeIsCopiedOnlyWithNoWriterAndRestoresToAnotherPool() throws IOException {
    other.attach(source, NODE, false);
    assertRefused(ErrorKind.IN_USE, "node writer", () -> davit.snapshots().take(source, "monday"));
    assertThat(Target.leftOnTgt()).doesNotContain("snapshot.");
    other.fence(source, NODE);

    Snapshot snapshot = davit.snapshots().take(source, "monday");
    Volume copy =
        davit.provision(spec("copy", Target.TGT_POOL).size("1Gi").fromSnapshot(snapshot).build());

    assertThat(Files.mismatch(fileOf(source), fileOf(copy))).isEqualTo(source.sizeBytes());
    assertThat(Long.parseLong(Shell.bash("du -m " + fileOf(copy) + " | cut -f 1").strip()))
        .as("MiB on disk")
        .isLessThan(32);
    assertThat(Target.leftOnTgt())
        .contains("SCSI ID: " + copy.requiredAttribute("wwid").substring("naa.".length()));
    davit.snapshots().delete(snapshot);
    davit.delete(copy);
  }

  @Test
  void aSlowCopyOutlivesItsLoginKeepsWritersOutAndStopsWhenAbandoned() throws IOException {
    VolumeSpec spec = spec("copy", Target.EXT4_POOL).fromVolume(source).build();
    Intent intent = Intent.inMemory();
    Path slowCp =
        Files.writeString(
            folder.resolve("cp"),
            """
            #!/bin/sh
            [ "$1" = --reflink=auto ] || exit 1
            echo $$ >>"%s/workers"
            head -c 2M /dev/urandom >"$4"
            exec sleep 600
            """
                .formatted(folder));
    Target.server(
        "tgt.sh", "exec sh -c 'chmod +x %1$s && mount --bind %1$s /usr/bin/cp'".formatted(slowCp));
    try {
      assertHasCopied2Mi(spec, intent);
      davit.close();
      davit = GuestDavit.builder(folder.resolve("home")).build();
      assertHasCopied2Mi(spec, intent);
      assertThat(Files.readAllLines(folder.resolve("workers"))).hasSize(1);
      assertRefused(ErrorKind.IN_USE, "being copied", () -> other.attach(source, NODE, false));
      assertThat(Target.leftOnTgt().lines()).noneMatch(line -> line.matches("Target .*-copy"));

      davit.abandon(spec, intent);
    } finally {
      Target.server("tgt.sh", "exec umount -l /usr/bin/cp");
    }

    // A process that has ended has no program, even before it is reaped.
    Path program = Path.of("/proc", Files.readString(folder.resolve("workers")).strip(), "exe");
    assertThat(Files.exists(program)).as("the worker runs").isFalse();
    assertThat(Target.leftOnTgt()).doesNotContain("-copy");
    other.attach(source, NODE, false);
    other.fence(source, NODE);
  }

  private void assertHasCopied2Mi(VolumeSpec spec, Intent intent) {
    assertThatThrownBy(() -> davit.provision(spec, intent))
        .isInstanceOfSatisfying(
            CopyInProgressException.class,
            progress -> {
              assertThat(progress.doneBytes() / Sizes.MIB).isEqualTo(2);
              assertThat(progress.totalBytes().orElseThrow() / Sizes.MIB).isEqualTo(8);
            });
  }

  private static Path fileOf(Volume volume) {
    return Path.of(volume.requiredAttribute("host.pool"), volume.handle().substring(3) + ".img");
  }

  private static VolumeSpec.Builder spec(String name, String pool) {
    return VolumeSpec.builder(name, "iscsi")
        .size("32Mi")
        .parameters(Target.TGT.parameters())
        .parameter("pool", pool);
  }
}
