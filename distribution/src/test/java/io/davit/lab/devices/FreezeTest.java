package io.davit.lab.devices;

import static io.davit.lab.devices.DeviceFixture.assertRefused;
import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A file system is frozen for the cut of a snapshot, and never stays so. */
class FreezeTest extends CopyFixture {
  private Volume source;

  @BeforeEach
  void mountSource() {
    startOn("xfs", "1G");
    source = provision(spec("source").fsType("xfs"));
    davit.mount(source, first);
  }

  @AfterEach
  void thawAfterAFailure() {
    Shell.run("sh", "-c", "mountpoint -q \"$0\" && fsfreeze --unfreeze \"$0\"", first.toString());
  }

  /** A process that takes a snapshot, and stops at the cut. */
  static final class StopsAtTheCut {
    private StopsAtTheCut() {}

    public static void main(String[] arguments) {
      try (Davit davit = Intercepted.runtime(Path.of(arguments[0]), StopsAtTheCut::stop)) {
        davit.snapshots().take(davit.provision(spec("source").fsType("xfs").build()), "s");
      }
    }

    private static void stop(String command) {
      if (isCut(command)) {
        System.out.println("cutting");
        await().forever().until(() -> false);
      }
    }
  }

  private static boolean isCut(String command) {
    return command.matches("cp --reflink=always .*disk.img");
  }

  /** The kernel tells only by refusing to freeze it again. */
  private boolean isFrozen() {
    Shell.Result again = Shell.run("fsfreeze", "--freeze", first.toString());
    if (again.exit() == 0) {
      bash("fsfreeze --unfreeze " + first);
      return false;
    }
    assertThat(again.err()).contains("busy");
    return true;
  }

  private Shell.Running stopAtTheCut() {
    String classes = System.getProperty("java.class.path");
    String main = StopsAtTheCut.class.getName();
    Shell.Running taker =
        Shell.start(
            List.of("java", "-XX:TieredStopAtLevel=1", "-cp", classes, main, davit.home() + ""),
            "");
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> taker.output().contains("cutting") || !taker.process().isAlive());
    assertThat(isFrozen()).as(taker.output()).isTrue();
    return taker;
  }

  private List<ProcessHandle> keepers() {
    String marks = davit.home().resolve("frozen").toString();
    return ProcessHandle.allProcesses()
        .filter(each -> each.info().commandLine().filter(line -> line.contains(marks)).isPresent())
        .toList();
  }

  @Test
  void itIsFrozenForTheCutAloneEvenIfThatFails() {
    List<String> whileFrozen = new ArrayList<>();
    try (Davit watched =
        Intercepted.runtime(
            davit.home(),
            command -> {
              if (command.startsWith("cp ") && isFrozen()) {
                whileFrozen.add(command);
                if (whileFrozen.size() == 2) {
                  throw ErrorKind.FAILED.error("the cut failed");
                }
              }
            })) {
      watched.snapshots().take(source, "s");
      assertThat(isFrozen()).isFalse();
      assertRefused(ErrorKind.FAILED, "cut failed", () -> watched.snapshots().take(source, "t"));
    }

    assertThat(isFrozen()).isFalse();
    assertThat(whileFrozen).hasSize(2).allMatch(FreezeTest::isCut);
  }

  @Test
  void somebodyElsesFreezeIsLeftAlone() {
    bash("fsfreeze --freeze " + first);

    davit.snapshots().take(source, "s");

    assertThat(isFrozen()).isTrue();
  }

  @Test
  void theKeeperThawsItWhenTheProcessIsKilled() {
    stopAtTheCut().close();

    // Well before the minute after which the keeper gives up in any case.
    await().atMost(Duration.ofSeconds(40)).until(() -> keepers().isEmpty());
    assertThat(isFrozen()).isFalse();
    assertThat(davit.snapshots().exists(davit.snapshots().take(source, "s"))).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"snapshot", "abandon", "mount", "unmount"})
  void theNextCallThawsItWhenTheKeeperIsKilledToo(String next) {
    Shell.Running taker = stopAtTheCut();
    assertThat(keepers()).isNotEmpty().allSatisfy(ProcessHandle::destroyForcibly);
    taker.close();
    await().atMost(Duration.ofSeconds(40)).until(() -> keepers().isEmpty());
    assertThat(isFrozen()).isTrue();

    switch (next) {
      case "snapshot" -> davit.snapshots().take(source, "s");
      case "abandon" -> davit.snapshots().abandon("s");
      case "mount" -> davit.mount(source, second);
      default -> {
        davit.unmount(first);
        davit.mount(source, first);
      }
    }

    assertThat(isFrozen()).isFalse();
    davit.snapshots().abandon("s");
  }
}
