package io.davit.lab.moves;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.moves.MovePhase;
import io.davit.lab.support.Shell;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Kills the command after each of its writes, under an application that writes all the while. Each
 * sweep goes on until a run ends before it is killed, so a new step needs no change here.
 */
@Timeout(value = 40, unit = TimeUnit.MINUTES)
class KillsTest extends MoveCase {
  private static final String[] APPLY = {"--to=another", "--evict", "--apply", Site.RSYNC};
  private static final String[] ROLL_BACK = {"--rollback", "--evict", "--force"};

  /** A case mostly waits for Kubernetes. */
  private static final int CASES_AT_ONCE = 5;

  private static final int STRIDE =
      Integer.parseInt(System.getenv().getOrDefault("LAB_KILL_EVERY", "1"));

  /** Returns the write after which the command was killed, if it was. */
  private interface Case {
    Optional<String> run(App app, int writes) throws Exception;
  }

  @Test
  void aRerunEndsTheMove() throws InterruptedException {
    sweep(
        "rerun",
        20,
        (app, writes) -> {
          Optional<String> last = kill(app, writes, APPLY);
          app.move(APPLY).ok();
          app.move("--finish").ok();
          app.assertNothingLost();
          app.assertSettledOn("another");
          return last;
        });
  }

  @Test
  void aRollbackRestoresTheClaim() throws InterruptedException {
    sweep(
        "undo",
        20,
        (app, writes) -> {
          String handle = app.volume(0).handle();
          Optional<String> last = kill(app, writes, APPLY);
          Shell.Result unforced = app.move("--rollback", "--evict");
          if (unforced.exit() == 0) {
            app.assertNothingLost();
          } else {
            assertThat(unforced.failed(1)).contains("--force");
            assertThat(app.phases()).containsAnyOf(MovePhase.SWAPPING, MovePhase.MOVED);
            app.move(ROLL_BACK).ok();
            app.assertFirstVolumeLostNothing();
          }
          app.assertSettledOn("folder");
          assertThat(app.volume(0).handle()).isEqualTo(handle);
          return last;
        });
  }

  @Test
  void aKilledRollbackEnds() throws InterruptedException {
    sweep(
        "back",
        10,
        (app, writes) -> {
          String handle = app.volume(0).handle();
          app.move(APPLY).ok();
          Optional<String> last = kill(app, writes, ROLL_BACK);
          app.move(ROLL_BACK).ok();
          app.assertFirstVolumeLostNothing();
          app.assertSettledOn("folder");
          assertThat(app.volume(0).handle()).isEqualTo(handle);
          return last;
        });
  }

  @Test
  void aKilledFinishEnds() throws InterruptedException {
    sweep(
        "finish",
        3,
        (app, writes) -> {
          app.move(APPLY).ok();
          Optional<String> last = kill(app, writes, "--finish");
          app.move("--finish").ok();
          app.assertNothingLost();
          app.assertSettledOn("another");
          return last;
        });
  }

  private static Optional<String> kill(App app, int writes, String... options) throws Exception {
    return Tripwire.killAfter(writes, kubeconfig -> app.startMove(kubeconfig, options));
  }

  private static void sweep(String stem, int leastKills, Case each) throws InterruptedException {
    AtomicInteger next = new AtomicInteger();
    AtomicInteger kills = new AtomicInteger();
    AtomicBoolean over = new AtomicBoolean();
    Map<Integer, Throwable> failures = new ConcurrentSkipListMap<>();
    Callable<Void> worker =
        () -> {
          while (!over.get() && failures.size() < CASES_AT_ONCE) {
            int writes = next.addAndGet(STRIDE);
            try {
              App app = App.start(stem + "-" + writes, "folder", "32Mi");
              Optional<String> last = each.run(app, writes);
              System.out.println(app.namespace() + ": " + last.orElse("not killed"));
              last.ifPresentOrElse(write -> kills.incrementAndGet(), () -> over.set(true));
              app.delete();
            } catch (Exception | AssertionError e) {
              System.out.println(stem + "-" + writes + " has failed: " + e);
              failures.put(writes, e);
            }
          }
          return null;
        };
    ExecutorService threads = Executors.newFixedThreadPool(CASES_AT_ONCE);
    try {
      threads.invokeAll(Collections.nCopies(CASES_AT_ONCE, worker));
    } finally {
      threads.shutdownNow();
    }
    assertThat(failures).isEmpty();
    assertThat(kills).hasValueGreaterThanOrEqualTo(leastKills / STRIDE);
  }
}
