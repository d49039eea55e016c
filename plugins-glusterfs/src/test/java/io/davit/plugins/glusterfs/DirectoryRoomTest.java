package io.davit.plugins.glusterfs;

import static io.davit.api.Sizes.GIB;
import static io.davit.api.Sizes.MIB;
import static io.davit.standin.gluster.FakeGlusterServers.VOLUME_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Pool;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DirectoryRoomTest extends DirectoryRig {
  private VolumeSpec.Builder limited(String name, String size) {
    return spec(name).size(size).parameter("overcommit", "1.5");
  }

  private Pool pool() {
    return davit.room(spec("any").build()).get(0).pool();
  }

  private String directory(String name) {
    return "davit_" + runtime.installationId() + "_" + name;
  }

  @Test
  void threeCommandsReadAnyNumberOfClaims() {
    assertThat(pool().promisedBytes()).hasValue(0);
    for (int i = 0; i < 5; i++) {
      provision("v" + i);
    }
    pool.groupsByDirectory.put("davit_0123456789ab_theirs", "+2000");
    pool.limits.put("davit_0123456789ab_theirs", GIB);
    pool.usedBytes.put(directory("v0"), 4 * MIB);
    pool.log.clear();

    assertThat(pool())
        .isEqualTo(
            Pool.builder("g1:/pool")
                .thin(true)
                .totalBytes(VOLUME_BYTES)
                .freeBytes(VOLUME_BYTES - 4 * MIB)
                .promisedBytes(GIB + 50 * MIB)
                .largestVolumeBytes(VOLUME_BYTES)
                .build());
    assertThat(pool.log).hasSize(3);
    assertThat(davit.room(spec("any").parameter("servers", "g2").build()).get(0).pool().name())
        .isEqualTo("g1:/pool");
  }

  @Test
  void theWholeVolumesFiguresNeverPassForADirectorys() {
    Volume whole = davit.provision(spec("whole").sizeBytes(VOLUME_BYTES).build());
    Volume small = provision("small");
    Volume unlimited = provision("unlimited");
    pool.limits.remove(directory("unlimited"));
    pool.usedBytes.putAll(Map.of(directory("whole"), GIB, directory("small"), MIB));

    for (String deemed : new String[] {"on", "off"}) {
      pool.options.put("features.quota-deem-statfs", deemed);
      assertThat(pool().promisedBytes()).hasValue(VOLUME_BYTES + 10 * MIB);
      assertThat(davit.usedBytes(whole)).hasValue(GIB);
      assertThat(davit.usedBytes(small)).hasValue(MIB);
      assertThat(davit.usedBytes(unlimited)).hasValue(0);
    }

    pool.options.remove("features.quota");
    assertThat(pool().promisedBytes()).isEmpty();
    assertThat(davit.usedBytes(small)).isEmpty();
  }

  @Test
  void usageCanPassTheQuota() {
    Volume volume = provision("v");
    pool.usedBytes.put(directory("v"), 12 * MIB);
    assertThat(davit.usedBytes(volume)).hasValue(12 * MIB);
  }

  @Test
  void aLostDirectoryIsGoneButALostMountIsNot() {
    Volume volume = provision("v");
    pool.groupsByDirectory.clear();
    fails(ErrorKind.NOT_FOUND, "no directory", () -> davit.usedBytes(volume));

    pool.afterCommand = line -> pool.mounted &= !line.startsWith("stat -f");
    pool.mountable = false;
    fails(ErrorKind.UNAVAILABLE, "cannot be read", () -> davit.usedBytes(volume));
    pool.mounted = true;
    fails(ErrorKind.UNAVAILABLE, "cannot be read", this::pool);
  }

  @Test
  void overcommitCountsAnUnfinishedCloneAndGrowth() {
    Volume source = davit.provision(limited("source", "60Gi").build());
    VolumeSpec clone = limited("clone", "80Gi").fromVolume(source).build();
    Intent intent = Intent.inMemory();
    pool.copyLooks = 0;
    assertThatThrownBy(() -> davit.provision(clone, intent))
        .isInstanceOf(CopyInProgressException.class);

    assertThat(pool().promisedBytes()).hasValue(140 * GIB);
    fails(ErrorKind.NO_ROOM, "10Gi", () -> davit.provision(limited("b", "11Gi").build()));

    Volume copy = davit.provision(clone, intent);
    assertThat(pool().promisedBytes()).hasValue(140 * GIB);
    fails(ErrorKind.NO_ROOM, "overcommit", () -> davit.expand(copy, 91 * GIB));
    assertThat(davit.expand(copy, 90 * GIB).sizeBytes()).isEqualTo(90 * GIB);
  }
}
