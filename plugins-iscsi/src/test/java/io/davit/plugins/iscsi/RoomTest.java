package io.davit.plugins.iscsi;

import static io.davit.api.Sizes.GIB;
import static io.davit.api.Sizes.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Pool;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.standin.iscsi.TargetHost;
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
  void usageIsTheRoomThatTheFileTakes() {
    Volumes davit = start();
    Volume blank = davit.provision(spec("blank", "tgt").build());
    Volume written = formatted(davit, spec("written", "tgt"));

    assertThat(davit.usedBytes(blank)).hasValue(0);
    assertThat(davit.usedBytes(written)).hasValue(32 * MIB);
    assertThat(davit.usedBytes(existing(davit, 1, Map.of()))).isEmpty();
    san.host().loseImage(fileOf(blank, ".img"));
    assertRefused(ErrorKind.NOT_FOUND, "no longer has", () -> davit.usedBytes(blank));
  }
}
