package io.davit.core.internal.controller;

import io.davit.core.internal.controller.BackEndQueue.Prospect;
import io.davit.core.internal.controller.BackEndQueue.Run;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/**
 * Shares a bounded number of places among back ends. Each run takes one. Not thread-safe.
 *
 * <p>A free place goes to the back end with the fewest runs. That alone would let enough hanging
 * back ends take every place, so those that are not known to answer may fill only a part: the less
 * is to be expected of a run, the smaller the part.
 *
 * <p>Nobody can tell that a back end hangs before calling it, so the places can still fill up with
 * calls that hang. If stalled back ends then hold over half of them, and more promising work waits,
 * one of their calls is cut short. Its outcome is unknown, as after a deadline, and it is retried.
 *
 * <p>A run has two threads, its own and its plugin's. A call that ignores the interrupt keeps the
 * second after its run has ended, so threads are counted too.
 *
 * @param <T> a piece of work
 */
final class FairScheduler<T> {
  private static final int FEWEST_PLACES = 48;

  /** Two for each run, and the rest for calls that linger. The process has some 60 more. */
  private static final double THREADS_PER_PLACE = 2.5;

  private final Map<String, BackEndQueue<T>> backEnds = new LinkedHashMap<>();
  private final int workersPerBackEnd;
  private final long places;
  private final Timing timing;
  private final LongSupplier clock;

  /** A back end's wish to start a run. */
  private record Bid<T>(BackEndQueue<T> backEnd, Prospect prospect) {
    /**
     * Of first tries the latest goes first, so that a crowd of hanging back ends that came earlier
     * does not stand before it. The others take turns.
     */
    long turn() {
      return prospect == Prospect.FIRST_TRY ? -backEnd.queuedAt() : backEnd.startedAt();
    }
  }

  /** The places that are taken: in all, by back ends not known to answer, and by stalled ones. */
  private record Load(long running, long unproven, long stalled, long threads) {}

  FairScheduler(int workersPerBackEnd, Timing timing, LongSupplier nanoTime) {
    this.workersPerBackEnd = workersPerBackEnd;
    this.timing = timing;
    places = Math.max(FEWEST_PLACES, 3L * workersPerBackEnd);
    long origin = nanoTime.getAsLong();
    clock = () -> nanoTime.getAsLong() - origin;
  }

  void add(String backEnd, T work, boolean urgent) {
    backEnds.computeIfAbsent(backEnd, name -> new BackEndQueue<>(timing, clock)).add(work, urgent);
  }

  /** Starts the run whose turn it is, if any has room. */
  Optional<Run<T>> next() {
    Load load = load();
    return bids()
        .filter(bid -> fits(bid.prospect(), load))
        .min(
            Comparator.<Bid<T>, Boolean>comparing(bid -> !bid.backEnd().hasUrgentWork())
                .thenComparingInt(bid -> bid.backEnd().running())
                .thenComparing(Bid::prospect)
                .thenComparingLong(Bid::turn))
        .map(bid -> bid.backEnd().start());
  }

  /** Cuts one call short if that is due. Call it when {@link #next} has nothing more to start. */
  void makeRoom() {
    backEnds.values().removeIf(BackEndQueue::canBeForgotten);
    if (load().stalled() > places / 2
        && backEnds.values().stream().noneMatch(BackEndQueue::isGivingWay)) {
      bids()
          .filter(bid -> bid.prospect() != Prospect.DOUBTFUL)
          .map(this::ageThatGivesWayTo)
          .min(Comparator.naturalOrder())
          .flatMap(this::toCut)
          .ifPresent(Run::cutShort);
    }
  }

  private Stream<Bid<T>> bids() {
    return backEnds.values().stream()
        .filter(backEnd -> backEnd.hasWork() && backEnd.running() < workersPerBackEnd)
        .filter(backEnd -> backEnd.lingering() < places / 3 || backEnd.isAnswering())
        .map(backEnd -> new Bid<>(backEnd, backEnd.prospect()));
  }

  private boolean fits(Prospect prospect, Load load) {
    long keptFree =
        switch (prospect) {
          case ANSWERING -> 0;
          case FIRST_TRY -> places / 6;
          case RETRIAL -> places / 3;
          case DOUBTFUL -> places / 2;
        };
    return load.running() < places
        && load.unproven() < places - keptFree
        && load.threads() + 2 * (keptFree + 1) <= THREADS_PER_PLACE * places;
  }

  /** A back end that is merely slow is stalled too, so a routine retrial leaves it more time. */
  private Duration ageThatGivesWayTo(Bid<T> bid) {
    return bid.prospect() == Prospect.RETRIAL && !bid.backEnd().hasUrgentWork()
        ? timing.memory()
        : timing.patience();
  }

  /**
   * Takes from the back end that has been silent longest. Each keeps its oldest call, so that one
   * that is merely slow can answer. If those calls alone fill over half the places, the oldest of
   * them keep a third: otherwise slow back ends would cut each other short for ever.
   */
  private Optional<Run<T>> toCut(Duration age) {
    List<BackEndQueue<T>> stalled =
        backEnds.values().stream()
            .filter(backEnd -> backEnd.running() > 0 && backEnd.isStalled())
            .sorted(Comparator.comparingLong(BackEndQueue::silentSince))
            .toList();
    Optional<Run<T>> extra =
        stalled.stream()
            .flatMap(backEnd -> leastLoss(backEnd.inCalls(), age, 1).stream())
            .findFirst();
    return extra.isEmpty() && stalled.size() > places / 2
        ? leastLoss(stalled.stream().flatMap(BackEndQueue::inCalls), age, places / 3)
        : extra;
  }

  /**
   * Returns the run that would lose least by being cut short, of those in a call of at least this
   * age.
   *
   * @param spared how many of the oldest calls to leave out
   */
  private Optional<Run<T>> leastLoss(Stream<Run<T>> inCalls, Duration age, long spared) {
    return inCalls
        .sorted(Comparator.comparingLong(Run::callBeganAt))
        .skip(spared)
        .filter(run -> clock.getAsLong() - run.callBeganAt() > age.toNanos())
        .min(Comparator.comparing(Run<T>::isUrgent).thenComparingLong(run -> -run.callBeganAt()));
  }

  private Load load() {
    long running = 0;
    long unproven = 0;
    long stalled = 0;
    long lingering = 0;
    for (BackEndQueue<T> backEnd : backEnds.values()) {
      running += backEnd.running();
      unproven += backEnd.isAnswering() ? 0 : backEnd.running();
      stalled += backEnd.isStalled() ? backEnd.running() : 0;
      lingering += backEnd.lingering();
    }
    return new Load(running, unproven, stalled, 2 * running + lingering);
  }
}
