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
import io.davit.api.host.Commands;
import io.davit.core.DavitBuilder;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.standin.gluster.FakeGlusterServers;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DirectoryRoomTest extends Rig {
  private final FakeGlusterServers servers = new FakeGlusterServers();

  @Override
  DavitBuilder builder() {
    store.secret("storage/ssh", Map.of("ssh-privatekey", "canary-ssh-key"));
    return super.builder().decorate(Commands.class, servers::around);
  }

  @Override
  VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "glusterfs")
        .size("10Mi")
        .groupId(2005)
        .parameters(FakeGlusterServers.PARAMETERS);
  }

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
    servers.groupsByDirectory.put("davit_0123456789ab_theirs", "+2000");
    servers.limits.put("davit_0123456789ab_theirs", GIB);
    servers.usedBytes.put(directory("v0"), 4 * MIB);
    servers.log.clear();

    assertThat(pool())
        .isEqualTo(
            Pool.builder("g1:/pool")
                .thin(true)
                .totalBytes(VOLUME_BYTES)
                .freeBytes(VOLUME_BYTES - 4 * MIB)
                .promisedBytes(GIB + 50 * MIB)
                .largestVolumeBytes(VOLUME_BYTES)
                .build());
    assertThat(servers.log).hasSize(3);
    assertThat(davit.room(spec("any").parameter("servers", "g2").build()).get(0).pool().name())
        .isEqualTo("g1:/pool");
  }

  @Test
  void theWholeVolumesFiguresNeverPassForADirectorys() {
    Volume whole = davit.provision(spec("whole").sizeBytes(VOLUME_BYTES).build());
    Volume small = provision("small");
    Volume unlimited = provision("unlimited");
    servers.limits.remove(directory("unlimited"));
    servers.usedBytes.putAll(Map.of(directory("whole"), GIB, directory("small"), MIB));

    for (String deemed : new String[] {"on", "off"}) {
      servers.options.put("features.quota-deem-statfs", deemed);
      assertThat(pool().promisedBytes()).hasValue(VOLUME_BYTES + 10 * MIB);
      assertThat(davit.usedBytes(whole)).hasValue(GIB);
      assertThat(davit.usedBytes(small)).hasValue(MIB);
      assertThat(davit.usedBytes(unlimited)).hasValue(0);
    }

    servers.options.remove("features.quota");
    assertThat(pool().promisedBytes()).isEmpty();
    assertThat(davit.usedBytes(small)).isEmpty();
  }

  @Test
  void usageCanPassTheQuota() {
    Volume volume = provision("v");
    servers.usedBytes.put(directory("v"), 12 * MIB);
    assertThat(davit.usedBytes(volume)).hasValue(12 * MIB);
  }

  @Test
  void aLostDirectoryIsGoneButALostMountIsNot() {
    Volume volume = provision("v");
    servers.groupsByDirectory.clear();
    fails(ErrorKind.NOT_FOUND, "no directory", () -> davit.usedBytes(volume));

    servers.afterCommand = line -> servers.mounted &= !line.startsWith("stat -f");
    servers.mountable = false;
    fails(ErrorKind.UNAVAILABLE, "cannot be read", () -> davit.usedBytes(volume));
    servers.mounted = true;
    fails(ErrorKind.UNAVAILABLE, "cannot be read", this::pool);
  }

  @Test
  void overcommitCountsAnUnfinishedCloneAndGrowth() {
    Volume source = davit.provision(limited("source", "60Gi").build());
    VolumeSpec clone = limited("clone", "80Gi").fromVolume(source).build();
    Intent intent = Intent.inMemory();
    servers.copyLooks = 0;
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
