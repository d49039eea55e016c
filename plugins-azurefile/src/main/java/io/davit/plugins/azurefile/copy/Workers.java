package io.davit.plugins.azurefile.copy;

import io.davit.api.ErrorKind;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** The threads of one call. None outlives it, or it would write after the call's lock has gone. */
final class Workers implements AutoCloseable {
  static final int THREADS = 8;

  private final ExecutorService threads =
      Executors.newFixedThreadPool(THREADS, work -> new Thread(work, "davit-azurefile-copy"));

  /** Runs all the tasks to their end, and then throws what the first that failed has thrown. */
  void run(List<Runnable> tasks) {
    if (tasks.size() == 1) {
      tasks.get(0).run();
      return;
    }
    List<Callable<Object>> calls = tasks.stream().map(Executors::callable).toList();
    try {
      for (Future<Object> ended : threads.invokeAll(calls)) {
        ended.get();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorKind.OUTCOME_UNKNOWN.error("the copy was interrupted");
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException thrown ? thrown : new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
    boolean interrupted = Thread.interrupted();
    try {
      // No request lasts longer.
      threads.awaitTermination(1, TimeUnit.MINUTES);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
