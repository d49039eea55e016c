package io.davit.lab.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Sizes;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The built-in plugin through the commands, on real loop devices and mounts. */
class LocalVolumesTest {
  private final Path folder = Archive.labState(UUID.randomUUID().toString());
  private final Archive davit = new Archive(folder.resolve("home"));
  private final String target = folder.resolve("data").toString();

  static String manifests(String parameters, String volumeMode) {
    return """
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: local}
        provisioner: local.davit.io
        allowVolumeExpansion: true
        parameters: {%s}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {storageClassName: local, volumeMode: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 320Mi}}}
        """
        .formatted(parameters, volumeMode);
  }

  private long mebibytesAt(String path) {
    return Long.parseLong(Shell.bash("df -BM --output=size " + path + " | tail -1 | tr -dc 0-9"));
  }

  private void removeAndCheckThatNothingIsLeft() {
    davit.run("unmount", target).ok();
    davit.run("delete", "claim", "data").ok();
    assertThat(Shell.bash("findmnt -rno TARGET; losetup -l")).doesNotContain(folder.toString());
    assertThat(davit.home().resolve("plugins/local/volumes")).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"ext4", "xfs"})
  void anImageHasARealSizeAndGrows(String type) {
    davit.apply(manifests("fsType: " + type, "Filesystem")).ok();
    davit.run("mount", "data", target, "--fs-group", "4321").ok();
    assertThat(Shell.bash("findmnt -no FSTYPE " + target + "; stat -c %g " + target))
        .isEqualTo(type + "\n4321");
    Shell.bash("echo kept > " + target + "/file");
    assertThat(Shell.run("fallocate", "-l", "400M", target + "/large").failed(1))
        .contains("No space");

    davit.run("unmount", target).ok();
    assertThat(davit.run("expand", "data", "640Mi").err()).contains("next mount");
    davit.run("mount", "data", target).ok();
    assertThat(mebibytesAt(target)).isBetween(540L, 640L);
    Shell.run("fallocate", "-l", "400M", target + "/large").ok();

    String reader = folder.resolve("reader").toString();
    davit.run("mount", "data", reader, "--read-only").ok();
    assertThat(Path.of(reader, "file")).hasContent("kept");
    assertThat(Shell.run("touch", reader + "/other").failed(1)).contains("Read-only");
    davit.run("unmount", reader).ok();
    removeAndCheckThatNothingIsLeft();
  }

  @Test
  void aMountedFileSystemGrowsAtOnce() {
    davit.apply(manifests("fsType: xfs", "Filesystem")).ok();
    davit.run("mount", "data", target).ok();

    davit.run("expand", "data", "640Mi").ok();

    assertThat(mebibytesAt(target)).isBetween(540L, 640L);
    removeAndCheckThatNothingIsLeft();
  }

  @Test
  void aBlockVolumeIsADeviceThatGrows() {
    davit.apply(manifests("", "Block")).ok();
    davit.run("mount", "data", target).ok();
    Shell.bash("printf kept | dd of=" + target + " conv=fsync status=none");

    davit.run("expand", "data", "1Gi").ok();

    assertThat(Shell.bash("blockdev --getsize64 " + target + "; head -c 4 " + target))
        .isEqualTo(Sizes.GIB + "\nkept");
    removeAndCheckThatNothingIsLeft();
  }

  @Test
  void aMountThatWasRemovedBehindOurBackIsReportedAndRepaired() {
    davit.apply(manifests("", "Filesystem")).ok();
    davit.run("mount", "data", target).ok();
    Shell.run("umount", target).ok();

    assertThat(davit.run("get", "mounts").ok()).contains("broken");
    Shell.Result doctor = davit.run("doctor");
    doctor.failed(1);
    assertThat(doctor.out()).contains(target);

    davit.run("mount", "data", target).ok();
    assertThat(davit.run("get", "mounts").ok()).containsPattern(" ok +\\S+\n$");
    removeAndCheckThatNothingIsLeft();
  }

  @Test
  void aFullDiskUnderTheCatalogIsNamedAndLosesNothing() {
    Path home = davit.home();
    Shell.bash("mkdir -p %1$s && mount -t tmpfs -o size=4m,mode=700 none %1$s".formatted(home));
    String first = manifests("", "Filesystem");
    String second = first.replace("name: data", "name: more");
    davit.apply(first).ok();
    Shell.run("dd", "if=/dev/zero", "of=" + home.resolve("filler"), "bs=4k").failed(1);

    assertThat(davit.apply(second).failed(1)).contains("catalog", "full");

    Shell.bash("rm " + home.resolve("filler"));
    davit.apply(second).ok();
    assertThat(davit.run("get", "claims").ok()).containsPattern("data +Bound.*\nmore +Bound");
  }
}
