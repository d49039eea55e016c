package io.davit.plugins.iscsi;

import static io.davit.api.Sizes.GIB;
import static io.davit.api.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Pool;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Intent;
import io.davit.core.NodeId;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.standin.iscsi.TargetHost;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RoomTest extends SimulatedCase {
  private Room room(Volumes davit) {
    return davit.room(spec("any", "tgt").parameter("reserve", "2Gi").build()).get(0);
  }

  private VolumeSpec.Builder limited(String name, String size) {
    return spec(name, "tgt").size(size).parameter("overcommit", "1.5");
  }

  @Test
  void oneStepReadsEveryInstallationsPromises() {
    Volumes davit = start();
    Volume volume = davit.provision(spec("a", "tgt").size("60Gi").build());
    start(node, "other").provision(spec("a", "lio").size("60Gi").build());
    davit.snapshots().take(volume, "s");
    san.host().setFreeBytes(70 * GIB + 4096);
    List<String> steps = new ArrayList<>();
    san.host().afterStep(step -> steps.add(step.get(0)));

    Room room = room(davit);

    Pool pool = room.pool();
    assertThat(steps).containsExactly("space");
    assertThat(pool.name()).endsWith(volume.requiredAttribute("host.pool"));
    assertThat(pool.isThin()).isTrue();
    assertThat(pool.totalBytes()).hasValue(TargetHost.POOL_BYTES);
    assertThat(pool.freeBytes()).hasValue(70 * GIB + 4096);
    assertThat(pool.promisedBytes()).hasValue(120 * GIB);
    assertThat(room.largestVolumeBytes()).hasValue(68 * GIB);
    assertRefused(
        ErrorKind.NO_ROOM,
        "reserve",
        () ->
            davit.provision(
                spec("b", "tgt").parameter("reserve", "2Gi").sizeBytes(68 * GIB + MIB).build()));
  }

  @Test
  void aPoolWithoutItsDiskIsUnavailable() {
    Volumes davit = start();
    Volume volume = davit.provision(spec("a", "tgt").build());
    san.host().setPoolMounted(false);

    assertRefused(ErrorKind.UNAVAILABLE, ".davit-pool", () -> room(davit));
    assertRefused(ErrorKind.UNAVAILABLE, ".davit-pool", () -> davit.usedBytes(volume));
  }

  @Test
  void overcommitCountsAnUnfinishedCopyAndGrowth() {
    Volumes davit = start();
    san.host().copies().setReflinks(false);
    san.host().copies().setLooksNeeded(3);
    Volume source = formatted(davit, limited("source", "50Gi"));
    VolumeSpec clone = limited("clone", "90Gi").fromVolume(source).build();
    Intent intent = Intent.inMemory();
    assertThatThrownBy(() -> davit.provision(clone, intent))
        .isInstanceOf(CopyInProgressException.class);

    assertThat(room(davit).pool().promisedBytes()).hasValue(140 * GIB);
    assertRefused(ErrorKind.NO_ROOM, "10Gi", () -> davit.provision(limited("b", "11Gi").build()));

    san.host().copies().setLooksNeeded(1);
    Volume copy = davit.provision(clone, intent);
    assertRefused(ErrorKind.NO_ROOM, "overcommit", () -> davit.expand(copy, 101 * GIB));
    assertThat(davit.expand(copy, 100 * GIB).sizeBytes()).isEqualTo(100 * GIB);
  }

  @Test
  void onlyARawVolumeUsesWhatItsFileTakes() {
    Volumes davit = start();
    Volume blank = davit.provision(spec("blank", "tgt").build());
    Volume written = formatted(davit, spec("written", "tgt"));

    assertThat(davit.usedBytes(blank)).hasValue(0);
    assertThat(davit.usedBytes(written)).as("with no superblock that can be read").isEmpty();
    assertThat(davit.usedBytes(written.toBuilder().volumeMode(VolumeMode.BLOCK).build()))
        .hasValue(32 * MIB);
    assertThat(davit.usedBytes(existing(davit, 1, Map.of()))).isEmpty();
    san.host().loseImage(fileOf(blank, ".img"));
    assertRefused(ErrorKind.NOT_FOUND, "no longer has", () -> davit.usedBytes(blank));
  }

  @Test
  void aFileSystemsOwnCountHoldsOnlyWhileNoNodeMayHaveWritten() {
    Volumes davit = start();
    Volume volume = formatted(davit, spec("data", "tgt"));
    // An ext4 of 65,536 blocks of 1 KiB, of which 9,000 are its own and 3,072 are files'.
    ByteBuffer ext4 = ByteBuffer.allocate(2048).order(ByteOrder.LITTLE_ENDIAN);
    ext4.putInt(0x404, 65_536).putInt(0x40c, 65_536 - 9_000 - 3_072).putInt(0x648, 9_000);
    ext4.putChar(0x438, (char) 0xef53).putChar(0x43a, (char) 1);
    san.host().setFirstBytes(fileOf(volume, ".img"), ext4.array());
    NodeId other = NodeId.of("other", "iqn.2026-01.test.davit:other");
    assertThat(davit.usedBytes(volume)).hasValue(3 * MIB);

    davit.attach(volume, other, true);
    assertThat(davit.usedBytes(volume)).as("beside a reader").hasValue(3 * MIB);
    davit.detach(volume, other);

    davit.attach(volume, other, false);
    assertThat(davit.usedBytes(volume)).as("beside a writer").isEmpty();
    davit.detach(volume, other);

    for (int offset : List.of(0x460, 0x43a)) {
      byte[] unclean = ext4.array().clone();
      unclean[offset] = 4;
      san.host().setFirstBytes(fileOf(volume, ".img"), unclean);
      assertThat(davit.usedBytes(volume)).as("after a crash").isEmpty();
    }

    san.host().setFirstBytes(fileOf(volume, ".img"), ext4.array());
    assertThat(davit.usedBytes(volume)).hasValue(3 * MIB);
    davit.attach(volume, other, false);
    davit.fence(volume, other);
    assertThat(davit.usedBytes(volume)).as("after a writer was fenced").isEmpty();
  }
}
