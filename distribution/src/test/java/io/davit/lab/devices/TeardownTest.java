package io.davit.lab.devices;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Mounter;
import io.davit.api.PluginInfo;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.UnstageRequest;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Davit;
import io.davit.core.MountHealth;
import io.davit.core.MountOptions;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Takes down volumes whose mounts have been moved or copied, or whose record is lost. */
class TeardownTest extends DeviceFixture {
  private static final MountOptions WRITABLE = MountOptions.defaults();

  /** A plugin that puts every volume on the one loop device that a test names. */
  public static final class OneDevice implements StoragePlugin, Mounter {
    @Override
    public PluginInfo info() {
      return PluginInfo.builder("one").volumeModes(VolumeMode.BLOCK).build();
    }

    @Override
    public Staged stage(StageRequest request) {
      String device = request.volume().requiredAttribute("device");
      bash("losetup " + device + " " + request.volume().requiredAttribute("image"));
      return Staged.asDevice(Path.of(device));
    }

    @Override
    public void unstage(UnstageRequest request) {
      bash(
          "losetup -nO NAME -j %s | xargs -r losetup -d"
              .formatted(request.volume().orElseThrow().requiredAttribute("image")));
    }
  }

  @Test
  void aCopyOfAClientsStagingPathInAnotherNamespaceKeepsNothing() throws IOException {
    Volume a = provision("a", "ext4");
    Path staging = Files.createDirectory(folder.resolve("globalmount"));
    bash("chmod 710 " + staging);
    davit.node().stage(a, staging, WRITABLE);

    try (Shell.Running bystander = hold("unshare", "--mount", "sh", "-c", "true")) {
      davit.node().unstage("local", a.handle(), staging);

      assertThat(bystander.process().isAlive()).isTrue();
      assertThat(loopOf("a")).isEmpty();
      assertThat(bash("stat -c %a " + staging)).isEqualTo("710");
    }
  }

  @Test
  void aCopyInAnotherNamespaceDoesNotHoldUpARepair() throws IOException {
    Volume a = provision("a", "ext4");
    davit.mount(a, first);

    try (Shell.Running bystander = hold("unshare", "--mount", "sh", "-c", "true")) {
      // As after errors, the file system turns read-only and none of its mounts is marked so.
      bash(
          "mkdir %2$s; mount --bind %1$s %2$s; mount -o remount,ro %2$s; umount %2$s"
              .formatted(first, folder.resolve("aside")));
      davit.mount(a, first);

      assertThat(bystander.process().isAlive()).isTrue();
      assertThat(Files.writeString(first.resolve("file"), "new")).hasContent("new");
    }
  }

  @Test
  void aDiskThatWasRemountedReadOnlyIsLeftSo() {
    Volume a = provision("a", "ext4");
    davit.mount(a, first);

    for (Path path : List.of(davit.node().staged().get(0).stagingPath(), first)) {
      bash("mount -o remount,ro " + path);
      MountHealth health = davit.node().health().get(0);
      assertThat(health.state()).isEqualTo(MountHealth.State.UNAVAILABLE);
      assertThat(health.problem()).contains("it has been remounted read-only");
      assertRefused(
          ErrorKind.UNAVAILABLE, "remounted read-only", () -> davit.node().repair(a, () -> true));

      bash("mount -o remount,rw " + path);
      assertThat(davit.node().health().get(0).state()).isEqualTo(MountHealth.State.UP);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "ext4, true",
    "ext4, false",
    "xfs, true",
    "raw, true",
    "raw, false",
    "directory, true"
  })
  void ofTwoStagingPathsEitherMayLeaveFirst(String kind, boolean readerLeaves) {
    Volume a = provision("a", kind);
    String file = kind.equals("raw") ? "" : "/file";
    Path reading = folder.resolve("staging/ro");
    Path writing = folder.resolve("staging/rw");
    davit.mount(a, first);
    davit.unmount(first);
    davit.node().stage(a, reading, READ_ONLY);
    davit.node().publish(a, reading, first, READ_ONLY);
    davit.node().stage(a, writing, WRITABLE);
    davit.node().publish(a, writing, second, WRITABLE);
    bash("printf w | dd of=%s conv=fsync,notrunc".formatted(second + file));
    assertThat(Shell.run("sh", "-c", "printf r >" + first + file).exit()).isNotZero();

    try (Shell.Running bystander = hold("unshare", "--mount", "sh", "-c", "true")) {
      davit.node().unpublish("local", a.handle(), readerLeaves ? first : second);
      davit.node().unstage("local", a.handle(), readerLeaves ? reading : writing);
      Path target = readerLeaves ? second : first;
      Path staging = readerLeaves ? writing : reading;
      davit.node().unpublish("local", a.handle(), target);
      davit.node().publish(a, staging, target, WRITABLE.withReadOnly(!readerLeaves));
      assertThat(bash("head -c 1 " + target + file)).isEqualTo("w");
      davit.node().unpublish("local", a.handle(), target);
      davit.node().unstage("local", a.handle(), staging);

      assertThat(bystander.process().isAlive()).isTrue();
      assertThat(davit.node().staged()).isEmpty();
    }
  }

  @Test
  void withALostRecordAHeldDeviceIsInUseOnEveryTryAndThenReleased() {
    Volume a = provision("a", "ext4");
    Path staging = folder.resolve("globalmount");
    davit.node().stage(a, staging, WRITABLE);
    bash("rm -r " + davit.home().resolve("node"));
    Runnable unstage = () -> davit.node().unstage("local", a.handle(), staging);

    try (Shell.Running holder = hold("sh", "-c", "exec 3<" + loopOf("a"))) {
      assertRefused(ErrorKind.IN_USE, "process " + holder.process().pid(), unstage);
      assertRefused(ErrorKind.IN_USE, "process " + holder.process().pid(), unstage);
    }
    unstage.run();

    assertThat(loopOf("a")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void afterARenameEachTargetIsToldFromItsNamesake(boolean raw) throws IOException {
    Volume a = provision("a", raw ? "raw" : "directory");
    davit.mount(raw ? provision("b", "raw") : a, folder.resolve("p/x/data"));
    davit.mount(a, folder.resolve("p/y/data"), READ_ONLY);
    Files.move(folder.resolve("p"), folder.resolve("q"));

    davit.unmount(folder.resolve("p/y/data"));

    assertThat(bash("findmnt -rno TARGET"))
        .contains(folder + "/q/x/data")
        .doesNotContain(folder + "/q/y/data");
    davit.unmount(folder.resolve("q/x/data"));
  }

  @Test
  void aVolumeThatGetsALostDisksNameIsRefusedAndReleased() {
    bash(
        "cd %s; truncate -s 1M a.img b.img; printf b | dd of=b.img conv=notrunc".formatted(folder));
    String device = bash("losetup --find");
    Function<String, Volume> volume =
        name ->
            Volume.builder("one")
                .handle(name)
                .volumeMode(VolumeMode.BLOCK)
                .attribute("device", device)
                .attribute("image", folder + "/" + name + ".img")
                .build();
    try (Davit other =
        Davit.builder().home(folder.resolve("other")).plugin(OneDevice.class).build()) {
      other.mount(volume.apply("a"), first);
      bash("losetup --detach " + device);

      assertRefused(
          ErrorKind.IN_USE, "whose disk has gone", () -> other.mount(volume.apply("b"), second));

      assertThat(Shell.run("head", "-c", "1", first.toString()).out()).isNotEqualTo("b");
      other.unmount(first);
    }
  }
}
