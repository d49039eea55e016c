package io.davit.core.internal.node;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.Staged;
import io.davit.api.Volume;
import io.davit.api.host.CommandResult;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.api.host.Mounts;
import io.davit.core.DavitBuilder;
import io.davit.core.MountHealth.State;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a repair must never do, least of all one that nobody watches. */
class UnattendedRepairTest extends NodeFixture {
  /** Gets the path of each mount and unmount that is about to be made. */
  private Consumer<Path> beforeEachStep = path -> {};

  private boolean writeProtected;

  @Override
  DavitBuilder configure(DavitBuilder builder) {
    return super.configure(builder).decorate(Mounts.class, this::watched);
  }

  @Test
  void aDiskThatComesBackBlankIsNotFormatted() {
    mountDisk();
    node.breakMount(first);
    disk.wipe();

    assertFails(ErrorKind.FAILED, () -> davit.node().repair(volume, () -> true))
        .hasMessageContaining("not formatted again");

    assertThat(disk.timesFormatted()).isEqualTo(1);
  }

  @Test
  void aDiskThatAnotherNodeMayHaveIsNeitherCheckedNorMounted() {
    mountDisk();
    node.breakMount(first);
    int commands = node.commandLog().size();
    int mounts = node.mountLog().size();
    Volume shared = volume.toBuilder().accessModes(Set.of(AccessMode.READ_WRITE_MANY)).build();

    for (Volume given : List.of(volume, shared)) {
      assertFails(ErrorKind.IN_USE, () -> davit.node().repair(given, () -> false))
          .hasMessageContaining("another node may have");
    }

    assertThat(node.commandLog()).hasSize(commands);
    assertThat(node.mountLog()).hasSize(mounts);
  }

  @Test
  void noTargetIsBareWhileItsDiskIsUnmountedOrMounted() {
    mountDisk();
    node.breakMount(first);
    List<Long> bare = new ArrayList<>();
    beforeEachStep =
        path -> {
          if (path.equals(staging())) {
            bare.add(bareTargets());
          }
        };

    davit.node().repair(volume, () -> true);

    assertThat(bare).containsExactly(0L, 0L);
  }

  @Test
  void targetsAreBoundAgainOneAtATime() {
    mountTwice();
    node.breakMount(first);
    List<Long> bare = new ArrayList<>();
    beforeEachStep = path -> bare.add(bareTargets());

    davit.node().repair(volume, () -> true);

    assertThat(bare).containsOnly(0L, 1L);
  }

  @Test
  void aTargetThatCannotBeBoundAgainIsCovered() {
    mountTwice();
    node.breakMount(first);
    beforeEachStep =
        path -> {
          if (bareTargets() > 0) {
            beforeEachStep = later -> {};
            throw ErrorKind.FAILED.error("the bind failed");
          }
        };

    assertFails(ErrorKind.FAILED, () -> davit.node().repair(volume, () -> true));

    assertThat(bareTargets()).isZero();
    assertThat(davit.node().repair(volume, () -> true)).isTrue();
    assertThat(state()).isEqualTo(State.UP);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aNewUsersRepairThatFailsLeavesNoTargetBare(boolean failsAtTheBind) {
    mountDisk();
    node.breakMount(first);
    Path third = folder.resolve("mnt/third");
    beforeEachStep =
        path -> {
          boolean isStaged = node.mounts().at(staging()).isPresent();
          if (failsAtTheBind ? isStaged && bareTargets() == 1 && isMountedAnew() : !isStaged) {
            beforeEachStep = later -> {};
            throw ErrorKind.FAILED.error("the mount failed");
          }
        };

    assertFails(ErrorKind.FAILED, () -> davit.node().publish(volume, staging(), third, WRITABLE));

    assertThat(Stream.of(first, second))
        .allMatch(target -> node.mounts().at(target).filter(TargetCovers::isCover).isPresent());
    assertThat(VolumeMounts.of(davit.node()).isMountedAt(first)).isFalse();
    davit.node().publish(volume, staging(), third, WRITABLE);
    assertThat(state()).isEqualTo(State.UP);
    assertThat(node.mounts().table()).hasSize(4).noneMatch(TargetCovers::isCover);
  }

  @Test
  void aRepairThatIsInterruptedLeavesNoTargetBare() {
    mountDisk();
    node.breakMount(first);
    AtomicBoolean due = new AtomicBoolean(true);
    beforeEachStep =
        path -> {
          if (bareTargets() == 1 && due.getAndSet(false)) {
            Thread.currentThread().interrupt();
          }
          if (Thread.currentThread().isInterrupted()) {
            throw ErrorKind.OUTCOME_UNKNOWN.error("interrupted");
          }
        };

    assertFails(ErrorKind.OUTCOME_UNKNOWN, () -> davit.node().repair(volume, () -> true));

    assertThat(bareTargets()).isZero();
  }

  @Test
  void aWriteProtectedDiskIsRefusedUntilItTakesWrites() {
    useDevice();
    writeProtected = true;
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.node().stage(volume, staging(), WRITABLE))
        .hasMessageContaining("is write-protected");
    assertThat(node.mounts().table()).isEmpty();

    writeProtected = false;
    mountTwice();
    assertThat(state()).isEqualTo(State.UP);
  }

  @Test
  void aDiskThatWasRemountedReadOnlyIsLeftSo() {
    mountDisk();
    node.commands().check("mount", "-o", "remount,ro", staging().toString());
    List<MountEntry> before = node.mounts().table();

    assertThat(state()).isEqualTo(State.UNAVAILABLE);
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.node().repair(volume, () -> true));
    assertFails(
            ErrorKind.UNAVAILABLE,
            () -> davit.node().publish(volume, staging(), folder.resolve("third"), WRITABLE))
        .hasMessageContaining("it has been remounted read-only");
    assertThat(node.mounts().table()).isEqualTo(before);

    node.commands().check("mount", "-o", "remount,rw", staging().toString());
    assertThat(state()).isEqualTo(State.UP);
  }

  @ParameterizedTest
  @CsvSource({
    "1, Cannot allocate memory, UNAVAILABLE",
    "127, cannot open shared object file, UNAVAILABLE",
    "1, Input/output error, DEAD"
  })
  void aProbeThatCannotRunProvesNothingOfADisk(int exitCode, String error, State state) {
    mountDisk();
    node.program("stat", command -> CommandResult.of(command, exitCode, "", "stat: " + error));

    assertThat(state()).isEqualTo(state);
  }

  @ParameterizedTest
  @CsvSource({"Input/output error, UNAVAILABLE", "Transport endpoint is not connected, DEAD"})
  void aFuseClientThatIsNotFoundMayStillAnswer(String error, State state) {
    script.stage =
        (request, mounts) -> {
          mounts.mount(MountCall.of("fuse.bucket", "bucket", request.stagingPath()));
          return Staged.mounted();
        };
    mountTwice();
    node.program("stat", command -> CommandResult.of(command, 1, "", "stat: a: " + error));

    assertThat(state()).isEqualTo(state);
  }

  @Test
  void aDiskThatHasLostOnlyItsNameIsUp() throws IOException {
    Path sys = folder.resolve("sys");
    Path named = Files.createDirectories(sys.resolve("class/block/sdx"));
    Files.writeString(named.resolve("dev"), "8:0");
    Files.writeString(named.resolve("diskseq"), "7");
    node.mounts().mount(MountCall.of("sysfs", "sysfs", sys));
    mountDisk();
    String number = node.mounts().at(first).orElseThrow().deviceNumber();
    Path numbered = Files.createDirectories(sys.resolve("dev/block").resolve(number));

    Files.move(named, named.resolveSibling("other"));
    assertThat(state()).isEqualTo(State.UP);

    Files.delete(numbered);
    assertThat(state()).isEqualTo(State.DEAD);
  }

  private Mounts watched(Mounts real) {
    return new Mounts() {
      @Override
      public List<MountEntry> table() {
        return real.table();
      }

      @Override
      public void mount(MountCall call) {
        beforeEachStep.accept(call.target());
        real.mount(writeProtected ? call.withOptions("ro") : call);
      }

      @Override
      public void unmount(Path target) {
        beforeEachStep.accept(target);
        real.unmount(target);
      }
    };
  }

  private void mountDisk() {
    useDevice();
    mountTwice();
  }

  private void mountTwice() {
    davit.node().stage(volume, staging(), WRITABLE);
    davit.node().publish(volume, staging(), first, WRITABLE);
    davit.node().publish(volume, staging(), second, WRITABLE);
  }

  private boolean isMountedAnew() {
    return node.mountLog().stream().filter(call -> call.target().equals(staging())).count() > 1;
  }

  private long bareTargets() {
    return Stream.of(first, second).filter(target -> node.mounts().at(target).isEmpty()).count();
  }

  private State state() {
    return davit.node().health().get(0).state();
  }

  private Path staging() {
    return folder.resolve("kubelet/staging");
  }
}
