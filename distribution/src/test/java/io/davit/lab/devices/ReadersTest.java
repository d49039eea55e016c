package io.davit.lab.devices;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReadersTest extends DeviceFixture {
  private String checksum() {
    return bash("sync -f %1$s; cksum %1$s".formatted(image("a")));
  }

  private Volume filled(String type) {
    Volume volume =
        provision("a", "raw").toBuilder().volumeMode(VolumeMode.FILESYSTEM).fsType(type).build();
    davit.mount(volume, first);
    bash("echo kept >%1$s/file; sync -f %1$s".formatted(first));
    return volume;
  }

  @ParameterizedTest
  @ValueSource(strings = {"ext3", "ext4", "xfs"})
  void aReaderChangesNoBlockAndAWriterCanJoinIt(String type) throws IOException {
    Volume volume = filled(type);
    davit.unmount(first);
    String before = checksum();

    davit.mount(volume, first, READ_ONLY);
    String device = loopOf("a");
    assertThat(first.resolve("file")).hasContent("kept");
    assertThat(bash("blockdev --getro " + device))
        .as("what the device's next user would find")
        .isEqualTo("0");
    davit.unmount(first);
    assertThat(checksum()).isEqualTo(before);

    davit.mount(volume, first, READ_ONLY);
    try (InputStream open = Files.newInputStream(first.resolve("file"))) {
      davit.mount(volume, second);
      Files.writeString(second.resolve("file"), "new");
      assertThat(open).hasContent("new");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ext3", "ext4", "xfs"})
  void aDirtyJournalIsLeftForAWriter(String type) {
    Volume volume = filled(type);
    bash("cp --sparse=always %s %s/copy".formatted(image("a"), folder));
    davit.unmount(first);
    bash("cp --sparse=always %s/copy %s".formatted(folder, image("a")));
    String before = checksum();

    assertRefused(ErrorKind.UNSUPPORTED, "journal", () -> davit.mount(volume, first, READ_ONLY));
    davit.mount(volume.toBuilder().mountOptions(List.of("norecovery")).build(), first, READ_ONLY);
    davit.unmount(first);

    assertThat(checksum()).isEqualTo(before);
    davit.mount(volume, first);
    assertThat(first.resolve("file")).hasContent("kept");
  }

  @ParameterizedTest
  @CsvSource({"directory,noatime", "ext4,noatime", "xfs,nodiratime", "directory,strictatime"})
  void everyFlagHoldsForAReaderAndAWriter(String kind, String times) {
    Volume volume =
        provision("a", kind).toBuilder()
            .mountOptions(List.of("noexec,nosuid,nodev,nosymfollow", times))
            .build();
    davit.mount(volume, first);
    bash("cp /bin/true " + first);
    davit.unmount(first);

    davit.mount(volume, first, READ_ONLY);
    davit.mount(volume, second);

    for (Path target : List.of(first, second)) {
      String options = bash("findmnt -no VFS-OPTIONS " + target);
      assertThat(options)
          .startsWith(target.equals(first) ? "ro," : "rw,")
          .contains("noexec", "nosuid", "nodev", "nosymfollow");
      assertThat(options)
          .matches(times.equals("strictatime") ? "(?!.*atime).*" : ".*" + times + ".*");
      assertThat(Shell.run("sh", "-c", target + "/true").err()).contains("Permission denied");
    }
  }

  @Test
  void aBusyTargetGetsItsLostFlagsBack() throws IOException {
    Volume volume = provision("a", "directory").toBuilder().mountOptions(List.of("noexec")).build();
    davit.mount(volume, first, READ_ONLY);
    bash("mount -o remount,bind,rw,exec " + first);

    try (OutputStream open =
            Files.newOutputStream(folder.resolve("home/plugins/local/volumes/a/data/file"));
        InputStream busy = Files.newInputStream(first.resolve("file"))) {
      open.write(1);
      davit.mount(volume, first, READ_ONLY);
      assertThat(busy.read()).isOne();
    }

    assertThat(bash("findmnt -no VFS-OPTIONS " + first)).startsWith("ro,").contains("noexec");
  }
}
