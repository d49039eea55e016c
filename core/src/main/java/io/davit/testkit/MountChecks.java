package io.davit.testkit;

import static io.davit.testkit.ContractFixture.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The contract's tests of mounting. */
record MountChecks(ContractFixture test) {
  void mountingAndUnmountingCanBeRepeated() throws IOException {
    Volume volume = test.newVolume("mount");
    if (refusesToMount(volume)) {
      return;
    }
    Path first = test.scratch("first");
    Path second = test.scratch("second");
    test.mount(volume, first);
    int mounted = test.mountsInScratch().size();
    test.mount(volume, first);
    assertThat(test.mountsInScratch()).hasSize(mounted);
    test.mount(volume, second);
    assertThat(test.davit().node().usage(volume.driver(), volume.handle(), second).totalBytes())
        .isPositive();
    if (test.holdsFiles(volume)) {
      Files.writeString(first.resolve("proof"), "kept");
    }
    test.restart();

    test.davit().unmount(first);
    test.davit().unmount(first);

    assertThat(first).doesNotExist();
    assertThat(test.davit().node().usage(volume.driver(), volume.handle(), second).problem())
        .isEmpty();
    if (test.holdsFiles(volume)) {
      assertThat(second.resolve("proof")).hasContent("kept");
    }
  }

  void aMountedVolumeIsNeitherDeletedNorCovered() {
    Volume volume = test.newVolume("mounted");
    if (refusesToMount(volume)) {
      return;
    }
    Volume other = test.newVolume("other");
    Path target = test.scratch("target");
    test.mount(volume, target);

    assertRefused(ErrorKind.IN_USE, () -> test.davit().delete(volume));
    assertRefused(ErrorKind.ALREADY_EXISTS, () -> test.davit().mount(other, target));
    assertThat(test.davit().node().usage(volume.driver(), volume.handle(), target).problem())
        .isEmpty();
  }

  private boolean refusesToMount(Volume volume) {
    if (test.canMount(volume)) {
      return false;
    }
    assertRefused(ErrorKind.UNSUPPORTED, () -> test.davit().mount(volume, test.scratch("refused")));
    return true;
  }
}
