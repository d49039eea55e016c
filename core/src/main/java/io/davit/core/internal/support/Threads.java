package io.davit.core.internal.support;

import java.security.PrivilegedAction;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.LoggerFactory;

/** Makes the runtime's threads, all named {@code davit-…}. */
public final class Threads {
  private static final long STOP_SECONDS = 5;
  private static final long IDLE_SECONDS = 5;

  private Threads() {}

  /** Returns a pool with a thread for each task, which keeps idle ones only briefly. */
  public static ExecutorService onDemand(String purpose) {
    return new ThreadPoolExecutor(
        0,
        Integer.MAX_VALUE,
        IDLE_SECONDS,
        TimeUnit.SECONDS,
        new SynchronousQueue<>(),
        named(purpose));
  }

  /** Returns a pool whose further tasks wait their turn, and which keeps no idle thread. */
  public static ExecutorService atMost(int threads, String purpose) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            named(purpose));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  public static ThreadFactory named(String purpose) {
    AtomicInteger count = new AtomicInteger();
    return work -> {
      String name = "davit-" + purpose + "-" + count.incrementAndGet();
      Thread thread = apartFromPlugins(() -> new Thread(null, work, name, 0, false));
      thread.setDaemon(true);
      return thread;
    };
  }

  /**
   * Runs work that makes threads, so that they keep no plugin from being unloaded. A thread takes
   * its creator's context class loader. Before Java 24 it also refers to the class loader of all
   * code on its creator's stack, up to the nearest privileged call.
   */
  @SuppressWarnings("removal")
  public static <T> T apartFromPlugins(PrivilegedAction<T> work) {
    Thread creator = Thread.currentThread();
    ClassLoader before = creator.getContextClassLoader();
    creator.setContextClassLoader(Threads.class.getClassLoader());
    try {
      return java.security.AccessController.doPrivileged(work);
    } finally {
      creator.setContextClassLoader(before);
    }
  }

  /** Waits briefly for an executor that has been shut down. */
  public static void awaitEnd(ExecutorService executor, String what) {
    try {
      if (!executor.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS)) {
        LoggerFactory.getLogger(Threads.class)
            .warn("{} did not stop within {} s", what, STOP_SECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
