package io.davit.core.internal.node;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Staged;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.CommandResult;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.testkit.FakeDisk;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class NodeTest extends NodeFixture {
  private Optional<String> problemAt(Path target) {
    return davit.node().usage("scripted", "v1:a", target).problem();
  }

  private void assertNothingLeft() {
    assertThat(node.mounts().table()).isEmpty();
    assertThat(davit.node().staged()).isEmpty();
    assertThat(PrivateFiles.list(davit.home().resolve("targets"))).isEmpty();
    assertThat(first).doesNotExist();
  }

  private void loseRecords() {
    PrivateFiles.list(davit.home().resolve("node/scripted")).forEach(PrivateFiles::delete);
  }

  @Test
  void aVolumeIsStagedOnceAndDetachedAfterItsLastUser() throws IOException {
    davit.mount(volume, first);
    davit.mount(volume, second, READ_ONLY);
    assertThat(node.mounts().table())
        .extracting(MountEntry::readOnly)
        .containsExactly(false, false, true);
    assertThat(Files.getPosixFilePermissions(first))
        .isEqualTo(PosixFilePermissions.fromString("rwxr-x---"));

    davit.unmount(first);
    assertThat(script.log).containsExactly("attach iqn.test", "stage {lun=7}", "attach iqn.test");
    davit.unmount(second);

    assertThat(script.log).endsWith("unstage a", "detach");
    assertNothingLeft();
  }

  @Test
  void aFailedMountLeavesNothing() {
    node.onMount(
        call -> {
          throw FakeNode.mountFailure(call, "no route to host");
        });

    assertFails(ErrorKind.FAILED, () -> davit.mount(volume, first))
        .hasMessageContaining("no route to host");

    assertThat(script.log).endsWith("unstage a", "detach");
    assertNothingLeft();
  }

  @Test
  void aPluginThatMountsNothingIsFoundOut() {
    script.stage = (request, mounts) -> Staged.mounted();

    assertFails(ErrorKind.FAILED, () -> davit.mount(volume, first))
        .hasMessageContaining("mounted nothing");
  }

  @Test
  void aRepeatWithAnotherModeAndASecondPodAreRefused() {
    Volume single = volume.toBuilder().accessModes(Set.of(AccessMode.READ_WRITE_ONCE_POD)).build();
    davit.mount(single, first);

    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.mount(single, first, READ_ONLY));
    assertFails(ErrorKind.IN_USE, () -> davit.mount(single, second));
    assertThat(problemAt(first)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDeadMountIsReportedAndRepairedForAllItsTargets(boolean device) {
    if (device) {
      useDevice();
    }
    davit.mount(volume, first);
    davit.mount(volume, second, READ_ONLY);
    node.breakMount(first);
    assertThat(problemAt(first)).contains("Transport endpoint is not connected");
    assertThat(davit.diagnose()).hasSize(2).allMatch(problem -> problem.contains("broken"));

    davit.mount(volume, first);

    assertThat(davit.diagnose()).isEmpty();
    assertThat(node.mounts().at(second).orElseThrow().readOnly()).isTrue();
  }

  @Test
  void publishingRepairsADeadStagedMount() {
    Path staging = folder.resolve("kubelet/staging");
    assertFails(
        ErrorKind.UNSUPPORTED, () -> davit.node().publish(volume, staging, first, WRITABLE));
    davit.node().stage(volume, staging, WRITABLE.withAttachment(Map.of("lun", "1")));
    node.breakMount(staging);

    davit.node().publish(volume, staging, first, WRITABLE);

    assertThat(problemAt(first)).isEmpty();
    assertThat(script.log).containsExactly("stage {lun=1}", "stage {lun=1}");
    assertFails(ErrorKind.IN_USE, () -> davit.node().unstage("scripted", "v1:a", staging));
    davit.node().unpublish("scripted", "v1:another", first);
    assertThat(problemAt(first)).isEmpty();
    davit.node().unpublish("scripted", "v1:a", first);
    davit.node().unstage("scripted", "v1:a", staging);
    assertNothingLeft();
  }

  @Test
  void aMountThatOnlyHangsIsNotTornDown() {
    davit.mount(volume, first);
    node.program(
        "stat",
        command -> {
          throw ErrorKind.OUTCOME_UNKNOWN.error("stat did not end");
        });

    assertFails(ErrorKind.UNAVAILABLE, () -> davit.mount(volume, second))
        .hasMessageContaining("does not answer");
    assertThat(node.mounts().at(first)).isPresent();
  }

  @Test
  void afterARebootAPathCanGoToAnotherVolume() {
    Volume other = volume.toBuilder().handle("v1:b").name("b").build();
    davit.mount(volume, first);
    node.reboot();
    assertThat(problemAt(first)).isPresent();

    davit.mount(other, first);
    davit.delete(volume);

    assertThat(script.log).endsWith("unstage a", "detach", "delete");
    assertThat(node.mounts().at(first).orElseThrow().source()).isEqualTo("server:/b");
    davit.unmount(first);
    assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource(VolumeMode.class)
  void teardownWorksFromTheMountTableAlone(VolumeMode mode) {
    useDevice();
    Volume disk = volume.toBuilder().volumeMode(mode).build();
    davit.mount(disk, first);
    davit.mount(disk, second);
    loseRecords();

    davit.unmount(second);
    assertThat(script.log).noneMatch(entry -> entry.startsWith("unstage"));
    davit.unmount(first);

    assertThat(script.log).endsWith("unstage ? /dev/sdx");
    assertNothingLeft();
  }

  @ParameterizedTest
  @EnumSource(VolumeMode.class)
  void aDeleteRecoversALostRecordAndNamesTheTarget(VolumeMode mode) {
    useDevice();
    Volume disk = volume.toBuilder().volumeMode(mode).build();
    davit.mount(disk, first);
    loseRecords();

    assertFails(ErrorKind.IN_USE, () -> davit.delete(disk)).hasMessageContaining(first.toString());

    davit.unmount(first);
    assertThat(script.log).endsWith("unstage a /dev/sdx", "detach");
    assertNothingLeft();
  }

  @Test
  void someoneElsesMountIsLeftAlone() throws IOException {
    node.mounts().mount(MountCall.of("nfs", "elsewhere:/x", Files.createDirectories(first)));

    assertFails(ErrorKind.INVALID, () -> davit.unmount(first));
    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.mount(volume, first))
        .hasMessageContaining("elsewhere:/x");
    assertThat(node.mounts().table()).hasSize(1);
  }

  @Test
  void aRepairThatFailsOnceStillRestoresEveryTarget() {
    useDevice();
    davit.mount(volume, first);
    davit.mount(volume, second);
    node.breakMount(first);
    node.onMount(
        call -> {
          throw FakeNode.mountFailure(call, "not yet");
        });
    assertFails(ErrorKind.FAILED, () -> davit.mount(volume, first));
    assertThat(problemAt(second)).isPresent();
    node.onMount(call -> {});

    davit.mount(volume, first);

    assertThat(problemAt(second)).isEmpty();
  }

  @Test
  void aVolumesOwnReadOnlyFlagHoldsWhoeverStagedIt() {
    Volume readOnly = volume.toBuilder().readOnly(true).mountOptions(List.of("ro")).build();
    davit.mount(volume, first);
    davit.mount(readOnly, second);
    assertThat(node.mounts().at(second).orElseThrow().readOnly()).isTrue();
    davit.unmount(first);
    davit.unmount(second);

    davit.mount(readOnly, second);

    assertFails(ErrorKind.IN_USE, () -> davit.mount(volume, first))
        .hasMessageContaining("read-only");
  }

  @Test
  void oneHandleFromTwoProvisionersIsNeverOneMount() {
    davit.mount(volume.toBuilder().attribute("davit.io/provisioner", "one").build(), first);

    assertFails(
        ErrorKind.ALREADY_EXISTS,
        () ->
            davit.mount(
                volume.toBuilder().attribute("davit.io/provisioner", "two").build(), second));
  }

  @Test
  void aDeviceStaysWhileSomeoneElseHasBoundIt() throws IOException {
    useDevice();
    davit.mount(volume, first);
    node.mounts()
        .mount(
            MountCall.of("none", first.toString(), Files.createDirectories(second))
                .withOptions("bind"));

    davit.unmount(first);

    assertThat(script.log).noneMatch(entry -> entry.startsWith("unstage"));
    assertFails(ErrorKind.IN_USE, () -> davit.delete(volume))
        .hasMessageContaining(second.toString());
  }

  @Test
  void onlyABlankDiskIsFormattedAndOnlyOnce() {
    useDevice();
    assertFails(ErrorKind.INVALID, () -> davit.mount(volume, first, READ_ONLY))
        .hasMessageContaining("never formats");
    davit.mount(volume, first);
    davit.unmount(first);
    davit.mount(volume, first);
    davit.unmount(first);
    assertThat(node.commandLog())
        .anyMatch(command -> command.toString().equals("e2fsck -p /dev/sdx"));

    disk.wipe();

    assertFails(ErrorKind.FAILED, () -> davit.mount(volume, first))
        .hasMessageContaining("had a file system");
    assertThat(disk.timesFormatted()).isOne();
  }

  @ParameterizedTest
  @CsvSource({
    "xfs,holds xfs",
    "table,partition table",
    "junk,unknown kind",
    "unreadable,Input/output error"
  })
  void aDiskWithAnythingElseIsNotTouched(String content, String message) {
    useDevice();
    switch (content) {
      case "xfs" -> disk.withFileSystem("xfs");
      case "table" -> disk.withPartitionTable();
      case "junk" -> disk.withUnknownData();
      default ->
          node.program("cmp", command -> CommandResult.of(command, 2, "", "Input/output error"));
    }

    assertThatThrownBy(() -> davit.mount(volume, first)).hasMessageContaining(message);

    assertThat(node.commandLog())
        .noneMatch(command -> command.toString().matches("(mkfs|e2fsck).*"));
    assertNothingLeft();
  }

  @Test
  void ourOwnInterruptedFormatIsRepeated() {
    useDevice();
    AtomicInteger tries = new AtomicInteger();
    node.program(
        "mkfs.ext4",
        command -> {
          boolean whole = tries.incrementAndGet() > 1;
          FakeDisk unused = whole ? disk.withFileSystem("ext4") : disk.withUnknownData();
          return CommandResult.of(command, whole ? 0 : 137, "", "");
        });
    assertFails(ErrorKind.FAILED, () -> davit.mount(volume, first));

    davit.mount(volume, first);

    assertThat(problemAt(first)).isEmpty();
  }

  @Test
  void aFileSystemGrowsWhileMountedAndAtStaging() {
    useDevice();
    assertFails(ErrorKind.NOT_FOUND, () -> davit.node().expand("scripted", "v1:a"));
    davit.mount(volume, first);
    diskSize.set(2 * Sizes.GIB);
    assertThat(davit.node().expand("scripted", "v1:a"))
        .isEqualTo(2 * Sizes.GIB)
        .isEqualTo(disk.fileSystemBytes());
    davit.unmount(first);
    diskSize.set(3 * Sizes.GIB);

    davit.mount(volume, first);

    assertThat(davit.node().usage("scripted", "v1:a", first).totalBytes()).isEqualTo(3 * Sizes.GIB);
  }

  @Test
  void aDeviceIsStagedReadOnlyUntilAWriterComes() {
    useDevice();
    disk.withFileSystem("ext4");
    davit.mount(volume, first, READ_ONLY);
    assertThat(node.mounts().table()).allMatch(MountEntry::readOnly);
    assertThat(script.log).startsWith("attach iqn.test ro");

    davit.mount(volume, second);

    assertThat(script.log).endsWith("attach iqn.test");
    assertThat(node.mounts().table())
        .extracting(MountEntry::readOnly)
        .containsExactly(false, true, false);
  }

  @Test
  void aReaderOfARawDeviceGetsAViewThatCannotWrite() {
    useDevice();
    Volume raw = volume.toBuilder().volumeMode(VolumeMode.BLOCK).build();
    davit.mount(raw, first, READ_ONLY);
    assertThat(node.mounts().at(first).orElseThrow().root()).isEqualTo("/loop0");
    assertThat(davit.node().usage("scripted", "v1:a", first).totalBytes()).isEqualTo(Sizes.GIB);

    davit.unmount(first);

    assertThat(node.devices()).containsOnlyKeys(DEVICE);
    assertThat(disk.timesFormatted()).isZero();
    assertNothingLeft();
  }

  @Test
  void aRecordFromBeforeARebootDoesNotReachTheDevicesNewOwner() {
    useDevice();
    Volume old = volume.toBuilder().volumeMode(VolumeMode.BLOCK).build();
    davit.mount(old, first, READ_ONLY);
    node.reboot();
    davit.mount(old.toBuilder().handle("v1:b").build(), second, READ_ONLY);

    davit.unmount(first);

    assertThat(node.devices()).containsKey(Path.of("/dev/loop0"));
  }

  @Test
  void fsGroupOpensFilesToTheGroupAndFollowsNoLink() throws IOException {
    Path root = Files.createDirectory(folder.resolve("root"));
    Path file = Files.createFile(root.resolve("file"));
    Path outside = Files.createFile(folder.resolve("outside"));
    Files.createSymbolicLink(root.resolve("link"), outside);
    Files.setAttribute(file, "unix:mode", 0500);
    Files.setAttribute(outside, "unix:mode", 0600);
    int group = (Integer) Files.getAttribute(root, "unix:gid");

    Ownership.change(root, group, true);

    assertThat((Integer) Files.getAttribute(file, "unix:mode") & 07777).isEqualTo(0760);
    assertThat((Integer) Files.getAttribute(root, "unix:mode") & 02770).isEqualTo(02770);
    assertThat((Integer) Files.getAttribute(outside, "unix:mode") & 07777).isEqualTo(0600);
    Files.setAttribute(file, "unix:mode", 0600);
    Ownership.change(root, group, true);
    assertThat((Integer) Files.getAttribute(file, "unix:mode") & 07777)
        .as("with the root fitting")
        .isEqualTo(0600);
    Ownership.change(root, group, false);
    assertThat((Integer) Files.getAttribute(file, "unix:mode") & 07777).isEqualTo(0660);
  }
}
