package io.davit.core.internal.node;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.api.host.CommandResult;
import io.davit.api.host.MountEntry;
import io.davit.core.MountHealth;
import io.davit.core.MountHealth.State;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code Node.health} reports, and what {@code Node.repair} does and refuses to do. */
class HealthTest extends NodeFixture {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDeadMountIsMountedAgainWithEachTargetAsItWas(boolean device) {
    mountTwice(device);
    MountHealth before = health();
    assertThat(before.state()).isEqualTo(State.UP);
    assertThat(davit.node().repair(volume, () -> true)).isFalse();

    node.breakMount(first);
    assertThat(health().state()).isEqualTo(State.DEAD);
    assertThat(health().problem()).contains("Transport endpoint is not connected");
    assertThat(health().availableBytes()).isEmpty();
    assertThat(davit.node().repair(volume, () -> true)).isTrue();

    assertThat(health().state()).isEqualTo(State.UP);
    assertThat(health().mountId()).isNotEqualTo(before.mountId());
    assertThat(List.of(at(first), at(second)))
        .allMatch(entry -> entry.deviceNumber().equals(health().mountId()))
        .map(MountEntry::readOnly)
        .containsExactly(false, true);
  }

  @ParameterizedTest
  @CsvSource({
    "Host is down, UNAVAILABLE",
    "Input/output error, UNAVAILABLE",
    "Permission denied, UNAVAILABLE",
    "Stale file handle, DEAD"
  })
  void aShareThatMayRecoverIsNotTakenDown(String error, State state) {
    mountTwice(false);
    node.program("stat", command -> CommandResult.of(command, 1, "", "stat: a: " + error));

    assertThat(health().state()).isEqualTo(state);
    if (state == State.UNAVAILABLE) {
      assertFails(ErrorKind.UNAVAILABLE, () -> davit.node().repair(volume, () -> true))
          .hasMessageContaining(error);
      assertThat(node.mountLog()).hasSize(1);
    }
  }

  @Test
  void aProbeThatWasKilledProvesNothing() {
    mountTwice(true);
    node.program("stat", command -> CommandResult.of(command, 137, "", ""));

    assertThat(health().state()).isEqualTo(State.UNAVAILABLE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void afterAFailedRepairNoTargetIsBareAndTheNextOneSucceeds(boolean device) {
    var working = failARepair(device);

    assertThat(health().state()).isEqualTo(State.DEAD);
    assertThat(davit.node().problem("scripted", "v1:a", first)).isPresent();
    assertThat(at(first).readOnly()).as("the cover of a disk's target").isEqualTo(device);

    working.run();
    assertThat(davit.node().repair(volume, () -> true)).isTrue();
    assertThat(at(first).deviceNumber()).isEqualTo(at(staging()).deviceNumber());
    assertThat(at(first).readOnly()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatIsUnpublishedAfterAFailedRepairNeverComesBack(boolean device) {
    failARepair(device).run();

    davit.node().unpublish("scripted", "v1:a", first);
    davit.node().repair(volume, () -> true);
    assertThat(node.mounts().at(first)).isEmpty();
    assertThat(first).doesNotExist();

    davit.node().unpublish("scripted", "v1:a", second);
    davit.node().unstage("scripted", "v1:a", staging());
    assertFails(ErrorKind.NOT_FOUND, () -> davit.node().repair(volume, () -> true));
    assertThat(node.mounts().table()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aVolumeFromBeforeARebootIsNeitherReportedNorMounted(boolean device) {
    failARepair(device).run();
    node.reboot();

    assertThat(davit.node().health()).isEmpty();
    assertFails(ErrorKind.NOT_FOUND, () -> davit.node().repair(volume, () -> true));
    assertThat(node.mounts().table()).isEmpty();
  }

  @Test
  void aRepairThatWasCutShortBeforeItsTargetsOnlyBindsThem() {
    mountTwice(false);
    node.breakMount(first);
    node.mounts().unmount(staging());
    node.mounts().mount(node.mountLog().get(0));
    assertThat(health().problem()).contains("a target still shows an earlier mount");

    assertThat(davit.node().repair(volume, () -> true)).isTrue();

    assertThat(node.mountLog()).hasSize(2);
    assertThat(at(first).deviceNumber()).isEqualTo(at(staging()).deviceNumber());
  }

  @Test
  void targetsThatANewUsersRepairLeftBareAreCovered() {
    mountTwice(true);
    node.breakMount(first);
    NodeRecords records = new NodeRecords(davit.home());
    NodeRecord record = records.find("scripted", "v1:a").orElseThrow();
    record.awaitingRebind.add(first);
    records.save(record);
    node.mounts().unmount(first);
    new CopyHolds(davit.home()).shut(volume, "move", "its move", "/nowhere");

    assertFails(ErrorKind.BUSY, () -> davit.node().repair(volume, () -> true));

    assertThat(at(first).readOnly()).isTrue();
  }

  @Test
  void aVolumeThatAMoveHoldsWaitsForIt() {
    mountTwice(false);
    node.breakMount(first);
    CopyHolds holds = new CopyHolds(davit.home());
    holds.shut(volume, "move", "its move", "/nowhere");

    assertFails(ErrorKind.BUSY, () -> davit.node().repair(volume, () -> true))
        .hasMessageContaining("its move");
    assertThat(node.mounts().at(staging())).isPresent();

    holds.release("move");
    assertThat(davit.node().repair(volume, () -> true)).isTrue();
  }

  @Test
  void aDiskIsNotReleasedWithoutTheSecretThatBringsItBack() {
    useDevice();
    Volume locked =
        volume.toBuilder().secretRef(SecretUse.MOUNT, ObjectRef.of("shop", "chap")).build();
    davit.node().stage(locked, staging(), WRITABLE);
    node.breakMount(staging());

    assertThatThrownBy(() -> davit.node().repair(locked, () -> true))
        .hasMessageContaining("shop/chap");

    assertThat(script.log).noneMatch(step -> step.startsWith("unstage"));
    assertThat(node.mounts().at(staging())).isPresent();
  }

  /** Returns what lets the server work again. */
  private Runnable failARepair(boolean device) {
    mountTwice(device);
    node.breakMount(first);
    var working = script.stage;
    script.stage =
        (request, mounts) -> {
          throw ErrorKind.UNAVAILABLE.error("the server is down");
        };
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.node().repair(volume, () -> true))
        .hasMessageContaining("down");
    return () -> script.stage = working;
  }

  private void mountTwice(boolean device) {
    if (device) {
      useDevice();
    }
    davit.node().stage(volume, staging(), WRITABLE);
    davit.node().publish(volume, staging(), first, WRITABLE);
    davit.node().publish(volume, staging(), second, READ_ONLY);
  }

  private MountHealth health() {
    List<MountHealth> all = davit.node().health();
    assertThat(all).hasSize(1);
    return all.get(0);
  }

  private MountEntry at(Path path) {
    return node.mounts().at(path).orElseThrow();
  }

  private Path staging() {
    return folder.resolve("kubelet/staging");
  }
}
