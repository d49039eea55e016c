package io.davit.core.internal.calls;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.support.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs blocking calls for callers that want a future. Each plugin has a queue of its own, which
 * takes a bounded number of threads, so that a plugin that hangs delays no other.
 *
 * <p>This object's monitor guards all queues and jobs. Futures are completed outside it, since that
 * runs the host's code.
 */
public final class BackgroundCalls {
  private static final int THREADS_PER_PLUGIN = 32;

  private final int width;
  private final Map<String, Lane> lanes = new HashMap<>();
  private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("async"));
  private final ScheduledThreadPoolExecutor deadlines =
      new ScheduledThreadPoolExecutor(1, Threads.named("async-deadlines"));
  private boolean closed;

  private record Lane(Set<Job<?>> running, Set<Job<?>> waiting) {}

  BackgroundCalls(OptionalInt callLimit) {
    width = Math.max(THREADS_PER_PLUGIN, callLimit.orElse(0));
    deadlines.setRemoveOnCancelPolicy(true);
  }

  /** Queues work, which is given what is left of the time-out when its turn comes. */
  public synchronized <T extends @Nullable Object> CompletableFuture<T> submit(
      String plugin, Duration timeout, Function<Duration, T> work) {
    Job<T> job = new Job<>(plugin, timeout, work);
    if (closed) {
      job.completeExceptionally(runtimeClosed());
      return job;
    }
    Lane lane =
        lanes.computeIfAbsent(plugin, key -> new Lane(new HashSet<>(), new LinkedHashSet<>()));
    if (lane.running().size() < width) {
      start(lane, job, timeout);
    } else {
      job.expiry = deadlines.schedule(() -> expire(job), timeout.toNanos(), TimeUnit.NANOSECONDS);
      lane.waiting().add(job);
    }
    return job;
  }

  /** Fails what is queued, and interrupts what is running. */
  public void stop() {
    List<Job<?>> queued = new ArrayList<>();
    synchronized (this) {
      closed = true;
      for (Lane lane : lanes.values()) {
        queued.addAll(lane.waiting());
        lane.waiting().clear();
        lane.running().forEach(Job::interrupt);
      }
      threads.shutdown();
      deadlines.shutdownNow();
    }
    queued.forEach(job -> job.completeExceptionally(runtimeClosed()));
  }

  /** Waits briefly after {@link #stop}, and then fails the futures of work that will not end. */
  public void awaitEnd() {
    Threads.awaitEnd(deadlines, "the timer of background calls");
    Threads.awaitEnd(threads, "background calls");
    List<Job<?>> stuck = new ArrayList<>();
    synchronized (this) {
      lanes.values().forEach(lane -> stuck.addAll(lane.running()));
    }
    for (Job<?> job : stuck) {
      job.completeExceptionally(
          ErrorKind.OUTCOME_UNKNOWN.error("the runtime was closed before it had finished"));
    }
  }

  private void start(Lane lane, Job<?> job, Duration timeout) {
    threads.execute(() -> job.run(timeout));
    lane.running().add(job);
  }

  private void expire(Job<?> job) {
    if (dequeue(job)) {
      job.completeExceptionally(job.neverBegan());
    }
  }

  private synchronized boolean dequeue(Job<?> job) {
    if (job.expiry != null) {
      job.expiry.cancel(false);
    }
    Lane lane = lanes.get(job.plugin);
    return lane != null && lane.waiting().remove(job);
  }

  private synchronized void passTurn(Job<?> ended) {
    ended.runner = null;
    // The host's callbacks run on this thread next, and a late cancel was not meant for them.
    Thread.interrupted();
    Lane lane = lanes.get(ended.plugin);
    if (lane == null) {
      return;
    }
    lane.running().remove(ended);
    if (!lane.waiting().isEmpty()) {
      Job<?> next = lane.waiting().iterator().next();
      dequeue(next);
      start(lane, next, next.timeout.minusNanos(System.nanoTime() - next.submitted));
    } else if (lane.running().isEmpty()) {
      lanes.remove(ended.plugin);
    }
  }

  private static StorageException runtimeClosed() {
    return ErrorKind.UNAVAILABLE.error("the runtime is closed");
  }

  private final class Job<T extends @Nullable Object> extends CompletableFuture<T> {
    private final long submitted = System.nanoTime();
    private final String plugin;
    private final Duration timeout;
    private final Function<Duration, T> work;
    private @Nullable Future<?> expiry;
    private @Nullable Thread runner;
    private volatile boolean cancelling;

    Job(String plugin, Duration timeout, Function<Duration, T> work) {
      this.plugin = plugin;
      this.timeout = timeout;
      this.work = work;
    }

    // The work is stopped first, because the host's callbacks may wait for it to end.
    @Override
    public boolean cancel(boolean ignored) {
      if (!isDone()) {
        cancelling = true;
        dequeue(this);
        interrupt();
      }
      return super.cancel(true);
    }

    void interrupt() {
      synchronized (BackgroundCalls.this) {
        if (runner != null) {
          runner.interrupt();
        }
      }
    }

    void run(Duration left) {
      try {
        complete(runInTurn(left));
      } catch (Throwable e) {
        if (cancelling) {
          super.cancel(true);
        } else {
          completeExceptionally(e);
        }
      }
    }

    private T runInTurn(Duration left) {
      try {
        synchronized (BackgroundCalls.this) {
          if (closed) {
            throw runtimeClosed();
          }
          if (cancelling || left.isNegative() || left.isZero()) {
            throw neverBegan();
          }
          runner = Thread.currentThread();
        }
        return work.apply(left);
      } finally {
        passTurn(this);
      }
    }

    StorageException neverBegan() {
      return ErrorKind.BUSY.error(
          "its turn did not come within %s, so it never began: try again",
          CallScope.describe(timeout));
    }
  }
}
