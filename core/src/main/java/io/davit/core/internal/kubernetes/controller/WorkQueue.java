package io.davit.core.internal.kubernetes.controller;

import static java.util.Objects.requireNonNull;

import io.davit.api.StorageException;
import io.davit.core.internal.host.Threads;
import io.davit.core.internal.kubernetes.ClusterApi;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs jobs: one run at a time for each key, with back-off, and a bounded number at once in each
 * lane. Lanes share no threads, so one that hangs holds up no other.
 */
final class WorkQueue implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WorkQueue.class);

  private final int workersPerLane;
  private final Timing timing;
  private final MeterRegistry meters;
  private final ExecutorService workers =
      Executors.newCachedThreadPool(Threads.named("controller-work"));
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, Threads.named("controller-timer"));
  private final Map<Task, Entry> entries = new HashMap<>();
  private final Map<String, Lane> lanes = new HashMap<>();
  private boolean open;
  private boolean ending;

  private record Task(Job job, String key) {}

  private enum State {
    READY,
    RUNNING,
    PAUSED
  }

  private static final class Entry {
    final Task task;
    final String lane;
    State state = State.PAUSED;
    int failures;
    boolean queuedAgain;
    boolean pardoned;
    @Nullable Future<?> alarm;

    Entry(Task task, String lane) {
      this.task = task;
      this.lane = lane;
    }
  }

  private static final class Lane {
    final Deque<Entry> ready = new ArrayDeque<>();
    int running;
  }

  WorkQueue(int workersPerLane, Timing timing, MeterRegistry meters) {
    this.workersPerLane = workersPerLane;
    this.timing = timing;
    this.meters = meters;
    timer.setRemoveOnCancelPolicy(true);
  }

  /** Lets jobs run. Until now they were only collected. */
  synchronized void start() {
    open = !ending;
    List.copyOf(lanes.keySet()).forEach(this::dispatch);
  }

  /** Queues a key, which waits out any back-off that it has earned. */
  void add(Job job, String key, String lane) {
    add(new Task(job, key), lane, false);
  }

  /** Queues a key and forgets its failures, since their cause may have gone. */
  void addAfresh(Job job, String key, String lane) {
    add(new Task(job, key), lane, true);
  }

  private synchronized void add(Task task, String lane, boolean afresh) {
    if (ending) {
      return;
    }
    Entry entry = entries.computeIfAbsent(task, unused -> new Entry(task, lane));
    if (afresh) {
      entry.failures = 0;
    }
    if (entry.state == State.RUNNING) {
      entry.queuedAgain = true;
      entry.pardoned |= afresh;
    } else if (entry.failures == 0) {
      wake(entry);
    }
  }

  synchronized void repeat(Duration interval, Runnable action) {
    if (!ending) {
      long millis = interval.toMillis();
      Future<?> unused =
          timer.scheduleWithFixedDelay(action, millis, millis, TimeUnit.MILLISECONDS);
    }
  }

  /** Returns how many keys are running, ready, or waiting for another try. */
  synchronized int size() {
    return entries.size();
  }

  private synchronized void wake(Entry entry) {
    if (entry.state != State.PAUSED) {
      return;
    }
    if (entry.alarm != null) {
      entry.alarm.cancel(false);
    }
    entry.state = State.READY;
    Deque<Entry> ready = lanes.computeIfAbsent(entry.lane, unused -> new Lane()).ready;
    if (entry.task.job().isUrgent()) {
      ready.addFirst(entry);
    } else {
      ready.addLast(entry);
    }
    dispatch(entry.lane);
  }

  private void dispatch(String name) {
    Lane lane = requireNonNull(lanes.get(name));
    while (open && lane.running < workersPerLane && !lane.ready.isEmpty()) {
      Entry entry = lane.ready.removeFirst();
      entry.state = State.RUNNING;
      lane.running++;
      workers.execute(() -> run(entry));
    }
    if (lane.running == 0 && lane.ready.isEmpty()) {
      lanes.remove(name);
    }
  }

  private void run(Entry entry) {
    Task task = entry.task;
    long began = System.nanoTime();
    Next next = Next.BACK_OFF;
    try {
      next = task.job().run(task.key());
    } catch (ClusterApi.Conflict e) {
      next = new Next(Next.When.AFTER_CONFLICT, Duration.ZERO);
    } catch (StorageException e) {
      LOG.warn("{} {}: {}", task.job().name(), task.key(), Reporter.forOperator(e));
    } catch (RuntimeException e) {
      LOG.error("{} {} failed unexpectedly", task.job().name(), task.key(), e);
    } finally {
      finish(entry, next);
    }
    String result =
        switch (next.when()) {
          case NEVER, AFTER_DELAY -> "ok";
          case AFTER_CONFLICT -> "conflict";
          case BACK_OFF -> "failed";
          case SLOWLY -> "refused";
        };
    meters
        .timer("davit.controller.runs", "job", task.job().name(), "result", result)
        .record(System.nanoTime() - began, TimeUnit.NANOSECONDS);
  }

  private synchronized void finish(Entry entry, Next next) {
    requireNonNull(lanes.get(entry.lane)).running--;
    dispatch(entry.lane);
    boolean failed = next.when() != Next.When.NEVER && next.when() != Next.When.AFTER_DELAY;
    entry.failures = failed && !entry.pardoned ? entry.failures + 1 : 0;
    boolean again = entry.queuedAgain && entry.failures == 0;
    entry.state = State.PAUSED;
    entry.queuedAgain = false;
    entry.pardoned = false;
    if (again) {
      wake(entry);
    } else if (next.when() == Next.When.NEVER || ending) {
      entries.remove(entry.task);
    } else {
      long millis = pause(next, entry.failures).toMillis();
      entry.alarm = timer.schedule(() -> ring(entry), millis, TimeUnit.MILLISECONDS);
    }
  }

  /** An alarm that was cancelled too late may find its entry finished. */
  private synchronized void ring(Entry entry) {
    if (entry.equals(entries.get(entry.task))) {
      wake(entry);
    }
  }

  private Duration pause(Next next, int failures) {
    Duration doubled = timing.backOff(failures);
    Duration pause =
        switch (next.when()) {
          case NEVER, AFTER_DELAY -> next.delay();
          case AFTER_CONFLICT -> doubled.dividedBy(32);
          case BACK_OFF -> doubled;
          case SLOWLY -> timing.slowRetry();
        };
    return Collections.min(List.of(pause, timing.slowRetry()));
  }

  /** Starts no more runs, and returns whether those in flight have ended within the limit. */
  boolean drain(Duration limit) throws InterruptedException {
    end();
    return workers.awaitTermination(limit.toMillis(), TimeUnit.MILLISECONDS);
  }

  @Override
  public void close() {
    end();
    workers.shutdownNow();
  }

  private synchronized void end() {
    open = false;
    ending = true;
    timer.shutdownNow();
    workers.shutdown();
  }
}
