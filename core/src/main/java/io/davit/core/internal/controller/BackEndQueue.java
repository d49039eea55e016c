package io.davit.core.internal.controller;

import io.davit.core.internal.calls.CallWatcher.Call;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One back end's waiting and running work, and how it has answered its calls. Not thread-safe.
 *
 * @param <T> a piece of work
 */
final class BackEndQueue<T> {
  /** Stands for a time that has not come. The clock starts at 0. */
  private static final long NEVER = Long.MAX_VALUE;

  private final Timing timing;
  private final LongSupplier clock;
  private final Deque<T> urgent = new ArrayDeque<>();
  private final Deque<T> ordinary = new ArrayDeque<>();
  private final List<Run<T>> runs = new ArrayList<>();
  private final List<Call> lingering = new ArrayList<>();
  private long queuedAt;
  private long startedAt;
  private long calledAt;
  private long answeredAt = NEVER;

  /** When the first call began that has failed slowly since the last answer. */
  private long hungSince = NEVER;

  /** What is to be expected of a back end's next run, in the order of their turns. */
  enum Prospect {
    /** Nothing recent is known of it, and it has no run. */
    FIRST_TRY,
    /** It is stalled, but has had no call lately or has urgent work. It may have recovered. */
    RETRIAL,
    /** It has runs or failures, and no answer to show for them. */
    DOUBTFUL,
    ANSWERING
  }

  /** Work that has been started, and the call that it is in. */
  static final class Run<T> {
    private final BackEndQueue<T> backEnd;
    private final T work;
    private final boolean urgent;
    private @Nullable Call call;
    private long callBegan;
    private long cutAt = NEVER;

    private Run(BackEndQueue<T> backEnd, T work, boolean urgent) {
      this.backEnd = backEnd;
      this.work = work;
      this.urgent = urgent;
    }

    T work() {
      return work;
    }

    boolean isUrgent() {
      return urgent;
    }

    long callBeganAt() {
      return callBegan;
    }

    void callBegan(Call begun) {
      call = begun;
      callBegan = backEnd.clock.getAsLong();
      backEnd.calledAt = callBegan;
    }

    void callReturned(boolean succeeded) {
      if (call != null) {
        backEnd.judge(call, callBegan, succeeded);
      }
      call = null;
    }

    void cutShort() {
      cutAt = backEnd.clock.getAsLong();
      Optional.ofNullable(call).ifPresent(Call::cutShort);
    }

    void end() {
      backEnd.runs.remove(this);
    }
  }

  BackEndQueue(Timing timing, LongSupplier clock) {
    this.timing = timing;
    this.clock = clock;
  }

  void add(T work, boolean isUrgent) {
    (isUrgent ? urgent : ordinary).addLast(work);
    queuedAt = clock.getAsLong();
  }

  Run<T> start() {
    boolean isUrgent = hasUrgentWork();
    Run<T> run = new Run<>(this, (isUrgent ? urgent : ordinary).removeFirst(), isUrgent);
    runs.add(run);
    startedAt = clock.getAsLong();
    return run;
  }

  boolean hasWork() {
    return hasUrgentWork() || !ordinary.isEmpty();
  }

  boolean hasUrgentWork() {
    return !urgent.isEmpty();
  }

  int running() {
    return runs.size();
  }

  /** Returns how many calls that were given up still have their threads. */
  int lingering() {
    lingering.removeIf(call -> !call.lingers());
    return lingering.size();
  }

  long queuedAt() {
    return queuedAt;
  }

  long startedAt() {
    return startedAt;
  }

  /** Returns since when it has had a call and answered none. */
  long silentSince() {
    long firstCall = inCalls().mapToLong(run -> run.callBegan).min().orElse(NEVER);
    return Math.min(hungSince, answeredAt == NEVER ? firstCall : Math.max(firstCall, answeredAt));
  }

  boolean isStalled() {
    return isOlder(silentSince(), timing.patience());
  }

  boolean isAnswering() {
    return answeredAt != NEVER && !isOlder(answeredAt, timing.memory()) && !isStalled();
  }

  Prospect prospect() {
    if (isAnswering()) {
      return Prospect.ANSWERING;
    }
    boolean stalled = isStalled();
    if (!stalled && runs.isEmpty()) {
      return Prospect.FIRST_TRY;
    }
    boolean urgentWaits = hasUrgentWork() && runs.stream().noneMatch(run -> run.urgent);
    boolean due = stalled && isOlder(Math.max(calledAt, startedAt), timing.memory());
    return urgentWaits || due ? Prospect.RETRIAL : Prospect.DOUBTFUL;
  }

  Stream<Run<T>> inCalls() {
    return runs.stream().filter(run -> run.call != null);
  }

  /** Returns whether a run has just been cut short, and so is about to end. */
  boolean isGivingWay() {
    return runs.stream()
        .anyMatch(run -> run.cutAt != NEVER && !isOlder(run.cutAt, timing.patience()));
  }

  /** Returns whether it has been idle for longer than any failed work waits for its retry. */
  boolean canBeForgotten() {
    return !hasWork()
        && runs.isEmpty()
        && lingering() == 0
        && isOlder(Math.max(calledAt, startedAt), timing.slowRetry().multipliedBy(3));
  }

  /** A prompt error is an answer too, since it has held no thread for long. */
  private void judge(Call call, long began, boolean succeeded) {
    if (!succeeded && isOlder(began, timing.patience())) {
      hungSince = Math.min(hungSince, answeredAt == NEVER ? began : Math.max(began, answeredAt));
    } else if (call.asksBackEnd()) {
      answeredAt = clock.getAsLong();
      hungSince = NEVER;
    }
    if (call.lingers()) {
      lingering.add(call);
    }
  }

  private boolean isOlder(long time, Duration age) {
    return clock.getAsLong() - time > age.toNanos();
  }
}
