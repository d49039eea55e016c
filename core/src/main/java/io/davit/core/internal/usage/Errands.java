package io.davit.core.internal.usage;

import io.davit.core.internal.support.Threads;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.LoggerFactory;

/** Work that a caller can do without: it may fail, or hang, and is then left behind. */
public final class Errands implements AutoCloseable {
  /** One piece of that work, which may add more. */
  public interface Errand {
    void run() throws InterruptedException;
  }

  private final ExecutorService threads;
  private final Queue<Future<?>> added = new ConcurrentLinkedQueue<>();

  public Errands(int atOnce) {
    threads = Executors.newFixedThreadPool(atOnce, Threads.named("usage"));
  }

  public void add(Errand errand) {
    added.add(
        threads.submit(
            () -> {
              errand.run();
              return true;
            }));
  }

  /** Waits for all of them, until a {@link System#nanoTime}. */
  public void await(long deadline) throws InterruptedException {
    for (Future<?> next = added.poll(); next != null; next = added.poll()) {
      try {
        next.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
      } catch (ExecutionException e) {
        LoggerFactory.getLogger(Errands.class).debug("usage is unknown: {}", e.getMessage());
      } catch (TimeoutException e) {
        return;
      }
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
