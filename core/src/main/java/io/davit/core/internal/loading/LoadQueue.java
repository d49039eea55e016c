package io.davit.core.internal.loading;

import io.davit.core.internal.host.CallScope;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Loads the jars of one plugin id, one at a time, on a background thread. */
final class LoadQueue {
  private static final Logger LOG = LoggerFactory.getLogger(LoadQueue.class);

  /** Far more than a sound plugin needs on a busy machine. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private final ExecutorService threads;
  private volatile CompletableFuture<?> last = CompletableFuture.completedFuture(true);
  private volatile long busySince;

  LoadQueue(ExecutorService threads) {
    this.threads = threads;
  }

  synchronized void add(Runnable load) {
    if (isIdle()) {
      busySince = System.nanoTime();
    }
    last =
        last.thenRunAsync(load, threads)
            .exceptionally(
                error -> {
                  if (!threads.isShutdown()) {
                    LOG.error("cannot load a plugin", error);
                  }
                  return null;
                });
  }

  boolean isIdle() {
    return last.isDone();
  }

  /** Returns what completes when all that is queued now has ended. */
  CompletableFuture<?> end() {
    return last;
  }

  /**
   * Waits for the queued loads, until {@link #PATIENCE} after the queue became busy. All callers
   * share that deadline, so once it has passed a jar that hangs delays nobody.
   */
  void awaitBriefly() {
    await(last, busySince + PATIENCE.toNanos());
  }

  /** Returns whether it ended before the deadline, which is in {@link System#nanoTime}'s terms. */
  static boolean await(Future<?> end, long deadline) {
    try {
      end.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      return true;
    } catch (TimeoutException e) {
      return false;
    } catch (InterruptedException e) {
      throw CallScope.interrupted();
    } catch (ExecutionException e) {
      throw new IllegalStateException(e);
    }
  }
}
