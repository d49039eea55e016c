package io.davit.plugins.glusterfs;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.host.Commands;
import io.davit.core.DavitBuilder;
import io.davit.core.VolumeSpec;
import io.davit.standin.gluster.FakeGlusterServers;
import io.davit.standin.heketi.HeketiVolume;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Lost directories, absent bricks and edited copies. */
class DataSafetyTest extends Rig {
  private final FakeGlusterServers pool = new FakeGlusterServers();

  @Override
  DavitBuilder builder() {
    store.secret("storage/ssh", Map.of("ssh-privatekey", "the key"));
    return super.builder().decorate(Commands.class, pool::around);
  }

  @Test
  void aCopyWithAnEditedHandleOrIdChangesNothingInHeketi() {
    Volume original = provision("a");
    Volume other = provision("b");
    List<HeketiVolume> before = heketi.volumes();

    for (Volume copy :
        List.of(
            original.toBuilder().handle(original.handle() + "-copy").build(),
            original.toBuilder().handle("copy").build(),
            other.toBuilder().handle(original.handle()).build())) {
      fails(ErrorKind.INVALID, copy.handle(), () -> davit.delete(copy));
      fails(
          ErrorKind.INVALID,
          copy.requiredAttribute("heketiVolumeId"),
          () -> davit.expand(copy, 9 * Sizes.GIB));
    }

    assertThat(heketi.volumes()).isEqualTo(before);
  }

  @Test
  void aCopyWithAnEditedHandleChangesNoDirectory() {
    Volume original = davit.provision(directory("a"));
    Volume copy = original.toBuilder().handle(original.handle() + "-copy").build();

    fails(ErrorKind.INVALID, copy.handle(), () -> davit.delete(copy));
    fails(ErrorKind.INVALID, copy.requiredAttribute("path"), () -> davit.expand(copy, Sizes.GIB));

    assertThat(pool.limits.values()).containsExactly(original.sizeBytes());
  }

  @Test
  void aRemovedDirectoryIsMissing() {
    Volume volume = davit.provision(directory("a"));
    pool.groupsByDirectory.clear();

    assertThat(davit.list(directory("a"))).isEmpty();
    assertThat(davit.exists(volume)).isFalse();
    fails(ErrorKind.NOT_FOUND, "no directory", () -> davit.expand(volume, Sizes.GIB));
    davit.delete(volume);
    assertThat(pool.groupsByDirectory).isEmpty();
  }

  @Test
  void aDeleteWaitsUntilTheServersMountReachesEveryBrick() {
    Volume volume = davit.provision(directory("a"));
    pool.brickDown = true;
    fails(
        ErrorKind.UNAVAILABLE,
        "g3:/bricks/pool is offline",
        () -> davit.withTimeout(Duration.ofSeconds(1)).delete(volume));
    assertThat(pool.limits).hasSize(1);

    pool.afterCommand = line -> pool.brickDown &= !line.contains(".meta");
    davit.delete(volume);

    assertThat(pool.groupsByDirectory).isEmpty();
  }

  private static VolumeSpec directory(String name) {
    return VolumeSpec.builder(name, "glusterfs")
        .size("10Mi")
        .groupId(2005)
        .parameters(FakeGlusterServers.PARAMETERS)
        .build();
  }
}
