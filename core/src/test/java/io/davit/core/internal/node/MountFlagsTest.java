package io.davit.core.internal.node;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Staged;
import io.davit.api.Volume;
import io.davit.api.host.MountCall;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MountFlagsTest extends NodeFixture {
  private static final List<String> FLAGS =
      List.of("noexec", "nosuid", "nodev", "noatime", "nosymfollow");

  private final Volume strict = volume.toBuilder().mountOptions(FLAGS).build();

  private List<String> optionsAt(Path target) {
    return node.mounts().at(target).orElseThrow().options();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void everyTargetHasThemAlsoAfterAWriterJoinsAndARepair(boolean device) {
    if (device) {
      useDevice();
      disk.withFileSystem("ext4");
    }
    davit.mount(strict, first, READ_ONLY);
    davit.mount(strict, second);
    assertThat(optionsAt(first)).containsAll(FLAGS).contains("ro");
    assertThat(optionsAt(second)).containsAll(FLAGS).contains("rw");
    node.breakMount(first);

    davit.mount(strict, second);

    assertThat(optionsAt(first)).containsAll(FLAGS).contains("ro");
    assertThat(optionsAt(second)).containsAll(FLAGS).contains("rw");
  }

  @Test
  void theyHoldThoughTheMountHelperDropsThemAndItsOwnAreKept() {
    script.stage =
        (request, mounts) -> {
          mounts.mount(
              MountCall.of("fuse", "server:/a", request.stagingPath()).withOptions("nodev"));
          return Staged.mounted();
        };

    davit.mount(volume.toBuilder().mountOptions(List.of("noexec,nosuid,suid")).build(), first);

    assertThat(optionsAt(first)).containsExactlyInAnyOrder("rw", "nodev", "noexec");
  }

  @Test
  void aTargetThatLacksThemGetsThemAtTheVolumesNextMount() {
    davit.mount(strict, first, READ_ONLY);
    node.mounts().unmount(first);
    node.mounts()
        .mount(
            MountCall.of("none", davit.node().staged().get(0).stagingPath().toString(), first)
                .withOptions("bind", "ro"));
    assertThat(optionsAt(first)).doesNotContain("noexec");

    davit.mount(strict, second);

    assertThat(optionsAt(first)).containsAll(FLAGS).contains("ro");
  }

  @Test
  void aFlagOfOneTargetIsItsAloneAndOutlastsARepair() {
    Path staging = folder.resolve("staging");
    davit.node().stage(volume, staging, WRITABLE);
    davit.node().publish(strict, staging, first, WRITABLE);
    node.breakMount(staging);

    davit.node().publish(volume, staging, second, WRITABLE);

    assertThat(optionsAt(first)).containsAll(FLAGS);
    assertThat(optionsAt(second)).doesNotContainAnyElementsOf(FLAGS);
  }

  @Test
  void aLinkCannotEnforceThemAndIsRefused() {
    try (Davit unprivileged =
        node.install(Davit.builder().home(folder.resolve("other"))).privileged(false).build()) {
      Volume directory =
          unprivileged.provision(VolumeSpec.builder("a", "local").size("1Mi").build());

      assertFails(
              ErrorKind.DENIED,
              () -> unprivileged.mount(directory.toBuilder().mountOptions(FLAGS).build(), first))
          .hasMessageContaining("noexec");

      assertThat(first).doesNotExist();
      assertThat(unprivileged.node().staged()).isEmpty();
    }
  }
}
