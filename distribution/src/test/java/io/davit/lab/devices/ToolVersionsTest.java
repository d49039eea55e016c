package io.davit.lab.devices;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A feature bit that no e2fsprogs knows stands for one that a newer release has set. */
class ToolVersionsTest extends DeviceFixture {
  private Volume newer(boolean crashed) {
    Volume volume = provision("a", "ext4");
    davit.mount(volume, first);
    davit.unmount(first);
    bash("debugfs -w -R 'feature FEATURE_C30' " + image("a"));
    davit.mount(volume, first);
    bash("echo kept >%1$s/file; sync -f %1$s".formatted(first));
    bash("cp --sparse=always %s %s/copy".formatted(image("a"), folder));
    davit.unmount(first);
    if (crashed) {
      bash("cp --sparse=always %s/copy %s".formatted(folder, image("a")));
    }
    return volume;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anExt4FromNewerToolsMounts(boolean crashed) {
    Volume volume = newer(crashed);
    List<String> notices = new ArrayList<>();

    davit.withNotices(notices::add).mount(volume, first);

    assertThat(notices).singleElement().asString().contains("too old", "FEATURE_C30");
    assertThat(bash("echo new >>%1$s/file; cat %1$s/file".formatted(first))).isEqualTo("kept\nnew");
  }

  @Test
  void withErrorsOnRecordItIsLeftAsItIs() {
    Volume volume = newer(false);
    bash("debugfs -w -R 'ssv state 3' " + image("a"));
    String before = bash("cksum " + image("a"));

    assertRefused(ErrorKind.FAILED, "upgrade e2fsprogs", () -> davit.mount(volume, first));

    assertThat(bash("cksum " + image("a"))).isEqualTo(before);
  }

  @Test
  void newFileSystemsHaveThePinnedFeatures() {
    davit.mount(provision("a", "ext4"), first);
    davit.mount(provision("b", "xfs"), second);

    assertThat(bash("dumpe2fs -h " + loopOf("a") + " | grep '^Filesystem features'"))
        .contains("has_journal", "extent", "64bit", "metadata_csum", "resize_inode")
        .doesNotContain("orphan_file", "metadata_csum_seed");
    assertThat(bash("xfs_info " + second)).contains("rmapbt=0", "nrext64=0");
  }
}
