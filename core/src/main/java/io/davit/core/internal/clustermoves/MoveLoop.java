package io.davit.core.internal.clustermoves;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.claims.InputException;
import io.davit.core.internal.migration.ObjectApi;
import io.davit.core.internal.moving.MoveStep;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Looks at one move and takes a step, again and again, and times the waits. */
final class MoveLoop {
  /** Several of the controller manager's rounds, and time enough for a provisioner to delete. */
  private static final Duration CLUSTER_PATIENCE = Duration.ofMinutes(2);

  /** How long a stopped application waits for the last pass to start. */
  private static final Duration STOPPED_PATIENCE = Duration.ofMinutes(5);

  /** Until then no reason is shown, since Kubernetes' are often out of date for a moment. */
  private static final Duration USUAL_WAIT = Duration.ofSeconds(5);

  /** Far more than a move's steps between two waits, and its races with Kubernetes. */
  private static final int MOST_STEPS = 300;

  private static final long LONGEST_PAUSE_MILLIS = 500;

  private final MoveApi api;
  private final ClusterJournal journal;
  private final MoveListener listener;
  private final Duration timeout;
  private MoveEntry entry;
  private boolean interrupted;

  /** How a loop has ended. */
  enum Reason {
    DONE,
    /** Another run has ended the move. */
    CLOSED,
    /** The move cannot succeed. */
    FAILED,
    /** It can go on later. */
    HALTED
  }

  /** The end of a loop, with an error just if it has failed or halted. */
  record Exit(Reason reason, Optional<StorageException> error) {
    static Exit of(Reason reason, StorageException error) {
      return new Exit(reason, Optional.of(error));
    }
  }

  MoveLoop(
      MoveApi api,
      ClusterJournal journal,
      MoveEntry entry,
      MoveListener listener,
      Duration timeout) {
    this.api = api;
    this.journal = journal;
    this.entry = entry;
    this.listener = listener;
    this.timeout = timeout;
  }

  /** Returns the entry as last seen. */
  MoveEntry entry() {
    return entry;
  }

  /** Sets the thread's flag again, which was cleared so that the claim could be opened. */
  void restoreInterrupt() {
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Takes steps until one ends the loop.
   *
   * @param mustGoOn whether the move is at a point where an interrupt has to wait
   */
  Exit run(Function<MoveScene, NextStep> steps, Predicate<MoveScene> mustGoOn) {
    return run(this::look, steps, mustGoOn);
  }

  /** Takes steps by the entry as last seen, which is no longer stored. */
  Exit runAfterwards(Function<MoveScene, NextStep> steps) {
    entry = entry.nextRound();
    return run(() -> Optional.of(scene()), steps, scene -> false);
  }

  /** Returns empty if the move has ended. */
  Optional<MoveScene> look() {
    Optional<MoveEntry> found = journal.find(entry.claim()).filter(e -> e.id().equals(entry.id()));
    entry = found.orElse(entry);
    return found.map(unused -> scene());
  }

  /** Looks by the entry as last seen. */
  MoveScene scene() {
    return new MoveScene(api, journal, entry, listener);
  }

  private Exit run(
      Supplier<Optional<MoveScene>> looks,
      Function<MoveScene, NextStep> steps,
      Predicate<MoveScene> mustGoOn) {
    Waiting waiting = new Waiting();
    for (int count = 0; count < MOST_STEPS; count++) {
      NextStep next;
      try {
        interrupted |= Thread.interrupted();
        Optional<MoveScene> scene = looks.get();
        if (scene.isEmpty()) {
          return new Exit(Reason.CLOSED, Optional.empty());
        }
        if (interrupted && !mustGoOn.test(scene.get())) {
          return Exit.of(Reason.HALTED, ErrorKind.FAILED.error("it was interrupted"));
        }
        next = steps.apply(scene.get());
        // What another run has done since the entry was read can look like damage.
        if (next instanceof NextStep.Fail && !scene.get().isCurrent()) {
          continue;
        }
      } catch (InputException e) {
        throw e;
      } catch (StorageException e) {
        if (ObjectApi.isLostRace(e) && count < MOST_STEPS - 1) {
          continue;
        }
        if (e.kind() != ErrorKind.UNAVAILABLE) {
          return Exit.of(Reason.HALTED, e);
        }
        next = new NextStep.Wait(NextStep.Awaited.CLUSTER, "the API server", e.getMessage());
      }
      if (next instanceof NextStep.End) {
        return new Exit(Reason.DONE, Optional.empty());
      } else if (next instanceof NextStep.Fail failure) {
        return Exit.of(Reason.FAILED, failure.error());
      } else if (next instanceof NextStep.Wait wait) {
        count = 0;
        Optional<Exit> late = waiting.pause(wait);
        if (late.isPresent()) {
          return late.get();
        }
      }
    }
    return Exit.of(
        Reason.HALTED, ErrorKind.BUSY.error("something else keeps changing the move's objects"));
  }

  /** The current wait. */
  private final class Waiting {
    private String subject = "";
    private String shown = "";
    private Duration since = Duration.ZERO;
    private long millis;

    /** Sleeps a little, or returns how the loop ends if the wait has lasted too long. */
    Optional<Exit> pause(NextStep.Wait wait) {
      String now = entry.round() + " " + wait.what();
      if (!now.equals(subject)) {
        subject = now;
        since = api.clock();
        millis = 5;
      }
      if (wait.kind() != NextStep.Awaited.PASS) {
        Duration limit = limit(wait.kind());
        if (api.clock().minus(since).compareTo(limit) > 0) {
          return Optional.of(
              Exit.of(
                  wait.kind() == NextStep.Awaited.TARGET ? Reason.FAILED : Reason.HALTED,
                  ErrorKind.UNAVAILABLE.error(
                      "gave up after %d s of %s", limit.toSeconds(), wait.words())));
        }
        String why = api.clock().minus(since).compareTo(USUAL_WAIT) > 0 ? wait.why() : "";
        if (!shown.equals(now + why)) {
          shown = now + why;
          String words = new NextStep.Wait(wait.kind(), wait.what(), why).words();
          listener.progress(MoveStep.of(entry.claim(), entry.phase(), words));
        }
      }
      try {
        api.sleep(Duration.ofMillis(millis));
      } catch (InterruptedException e) {
        interrupted = true;
      }
      millis = Math.min(2 * millis, LONGEST_PAUSE_MILLIS);
      return Optional.empty();
    }

    private Duration limit(NextStep.Awaited kind) {
      if (kind == NextStep.Awaited.CLUSTER) {
        return CLUSTER_PATIENCE;
      }
      boolean stopped = kind == NextStep.Awaited.TARGET && entry.phase() == MovePhase.LAST_PASS;
      return stopped && timeout.compareTo(STOPPED_PATIENCE) > 0 ? STOPPED_PATIENCE : timeout;
    }
  }
}
