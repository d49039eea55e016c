package io.davit.core.internal.controller;

import io.davit.api.StorageException;
import io.davit.core.internal.calls.CallWatcher;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.controller.BackEndQueue.Run;
import io.davit.core.internal.support.Threads;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs reconcilers: one run at a time for each key, with back-off. {@link FairScheduler} decides
 * whose turn it is, and this object's monitor guards it.
 */
final class WorkQueue implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WorkQueue.class);

  /** How often to look whether time alone has changed who may run. */
  private static final Duration TICK = Duration.ofMillis(250);

  private static final String AT_NODE = "@";

  private final FairScheduler<Entry> scheduler;
  private final Timing timing;
  private final MeterRegistry meters;
  private final ExecutorService workers = Threads.onDemand("controller-work");
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, Threads.named("controller-timer"));
  private final Map<Task, Entry> entries = new HashMap<>();
  private boolean open;
  private boolean ending;

  /** One of the two ways to queue a key. */
  interface Adder {
    void to(Reconciler reconciler, String key, String backEnd);
  }

  private record Task(Reconciler reconciler, String key) {}

  private enum State {
    READY,
    RUNNING,
    /** Waiting for its alarm. */
    PAUSED,
    /** Waiting to be queued, and kept only for its count of failures. */
    IDLE
  }

  private static final class Entry {
    final Task task;
    final String backEnd;
    State state = State.PAUSED;
    int failures;
    boolean queuedAgain;
    boolean backOffReset;
    @Nullable Future<?> alarm;

    Entry(Task task, String backEnd) {
      this.task = task;
      this.backEnd = backEnd;
    }
  }

  /** Tells the scheduler of a run's calls to plugins. */
  private final class RunWatcher extends CallWatcher {
    private final Run<Entry> run;

    RunWatcher(Run<Entry> run) {
      this.run = run;
    }

    @Override
    protected void began(Call call) {
      synchronized (WorkQueue.this) {
        run.callBegan(call);
      }
    }

    @Override
    protected void returned(boolean succeeded) {
      synchronized (WorkQueue.this) {
        run.callReturned(succeeded);
      }
    }
  }

  WorkQueue(int workersPerBackEnd, Timing timing, MeterRegistry meters) {
    scheduler = new FairScheduler<>(workersPerBackEnd, timing, System::nanoTime);
    this.timing = timing;
    this.meters = meters;
    timer.setRemoveOnCancelPolicy(true);
  }

  /** Each node is a back end of its own, so that one that is down delays no other. */
  static String onNode(String backEnd, String node) {
    return node.isEmpty() ? backEnd : backEnd + AT_NODE + node;
  }

  private static boolean isOnAnyNode(String backEnd, String className) {
    return backEnd.equals(className) || backEnd.startsWith(className + AT_NODE);
  }

  /** Lets reconcilers run. Until now they were only collected. */
  synchronized void start() {
    open = !ending;
    repeat(TICK, this::dispatch);
    dispatch();
  }

  /** Queues a key, which waits out any back-off that it has earned. */
  void add(Reconciler reconciler, String key, String backEnd) {
    add(new Task(reconciler, key), backEnd, false);
  }

  /** Queues a key and forgets its failures, since their cause may have gone. */
  void addWithoutBackOff(Reconciler reconciler, String key, String backEnd) {
    add(new Task(reconciler, key), backEnd, true);
  }

  private synchronized void add(Task task, String backEnd, boolean resetBackOff) {
    if (ending) {
      return;
    }
    Entry entry = entries.computeIfAbsent(task, unused -> new Entry(task, backEnd));
    if (resetBackOff) {
      entry.failures = 0;
    }
    if (entry.state == State.RUNNING) {
      entry.queuedAgain = true;
      entry.backOffReset |= resetBackOff;
    } else if (entry.failures == 0 || entry.state == State.IDLE) {
      wake(entry);
      dispatch();
    }
  }

  /** Ends the pauses of a class's failed work, on any node. Work that fails again pauses longer. */
  synchronized void retryNow(String className) {
    for (Entry entry : entries.values()) {
      boolean ofClass = isOnAnyNode(entry.backEnd, className);
      if (ofClass && entry.state == State.PAUSED && entry.failures > 0) {
        wake(entry);
      }
    }
    dispatch();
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
    return (int) entries.values().stream().filter(entry -> entry.state != State.IDLE).count();
  }

  private synchronized void wake(Entry entry) {
    if (entry.state == State.READY || entry.state == State.RUNNING) {
      return;
    }
    if (entry.alarm != null) {
      entry.alarm.cancel(false);
    }
    entry.state = State.READY;
    Reconciler reconciler = entry.task.reconciler();
    String backEnd = reconciler.backEndOf(entry.task.key()).orElse(entry.backEnd);
    scheduler.add(backEnd, entry, reconciler.isUrgent());
  }

  private synchronized void dispatch() {
    for (Optional<Run<Entry>> next = next(); next.isPresent(); next = next()) {
      Run<Entry> run = next.get();
      workers.execute(() -> work(run));
    }
    if (open) {
      scheduler.makeRoom();
    }
  }

  private Optional<Run<Entry>> next() {
    Optional<Run<Entry>> run = open ? scheduler.next() : Optional.empty();
    run.ifPresent(begun -> begun.work().state = State.RUNNING);
    return run;
  }

  /** A thread goes on with the next run itself, so that there are no more threads than runs. */
  private void work(Run<Entry> first) {
    for (Optional<Run<Entry>> run = Optional.of(first); run.isPresent(); ) {
      run = finish(run.get(), reconcile(run.get()));
    }
  }

  private Requeue reconcile(Run<Entry> run) {
    Task task = run.work().task;
    long began = System.nanoTime();
    Requeue requeue = Requeue.BACK_OFF;
    try {
      requeue = new RunWatcher(run).during(() -> task.reconciler().reconcile(task.key()));
    } catch (ClusterApi.Conflict e) {
      requeue = new Requeue(Requeue.When.AFTER_CONFLICT, Duration.ZERO);
    } catch (StorageException e) {
      LOG.warn("{} {}: {}", task.reconciler().name(), task.key(), EventRecorder.forOperator(e));
    } catch (RuntimeException | Error e) {
      LOG.error("{} {} failed unexpectedly", task.reconciler().name(), task.key(), e);
    }
    String result =
        switch (requeue.when()) {
          case NEVER, ON_CHANGE, AFTER_DELAY, IN_TURN -> "ok";
          case AFTER_CONFLICT -> "conflict";
          case BACK_OFF -> "failed";
          case SLOWLY -> "refused";
        };
    meters
        .timer("davit.controller.runs", "job", task.reconciler().name(), "result", result)
        .record(System.nanoTime() - began, TimeUnit.NANOSECONDS);
    return requeue;
  }

  /** Returns the run that this thread is to make next, if there is one. */
  private synchronized Optional<Run<Entry>> finish(Run<Entry> run, Requeue requeue) {
    run.end();
    requeue(run.work(), requeue);
    Optional<Run<Entry>> next = next();
    dispatch();
    return next;
  }

  private void requeue(Entry entry, Requeue requeue) {
    boolean idle = requeue.when() == Requeue.When.ON_CHANGE;
    entry.failures =
        entry.backOffReset
            ? 0
            : switch (requeue.when()) {
              case NEVER, AFTER_DELAY -> 0;
              case ON_CHANGE, IN_TURN -> entry.failures;
              case AFTER_CONFLICT, BACK_OFF, SLOWLY -> entry.failures + 1;
            };
    boolean again = entry.queuedAgain && (entry.failures == 0 || idle);
    entry.state = idle ? State.IDLE : State.PAUSED;
    entry.queuedAgain = false;
    entry.backOffReset = false;
    if (again) {
      wake(entry);
    } else if (requeue.when() == Requeue.When.NEVER || (idle && entry.failures == 0) || ending) {
      entries.remove(entry.task);
    } else if (!idle) {
      long millis = pause(requeue, entry.failures).toMillis();
      entry.alarm = timer.schedule(() -> ring(entry), millis, TimeUnit.MILLISECONDS);
    }
  }

  /** An alarm that was cancelled too late may find its entry finished. */
  private synchronized void ring(Entry entry) {
    if (entry.equals(entries.get(entry.task))) {
      wake(entry);
      dispatch();
    }
  }

  private Duration pause(Requeue requeue, int failures) {
    return switch (requeue.when()) {
      case NEVER, ON_CHANGE, AFTER_DELAY, IN_TURN -> requeue.delay();
      case AFTER_CONFLICT -> timing.backOff(timing.firstRetry().dividedBy(32), failures);
      case BACK_OFF -> timing.backOff(timing.firstRetry(), failures);
      case SLOWLY -> timing.slowRetry();
    };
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
