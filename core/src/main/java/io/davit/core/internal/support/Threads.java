package io.davit.core.internal.support;

import java.security.PrivilegedAction;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the runtime's threads, all named {@code davit-…}. */
public final class Threads {
  private static final Logger LOG = LoggerFactory.getLogger(Threads.class);
  private static final long STOP_SECONDS = 5;

  private Threads() {}

  public static ThreadFactory named(String purpose) {
    AtomicInteger count = new AtomicInteger();
    return work -> {
      String name = "davit-" + purpose + "-" + count.incrementAndGet();
      Thread thread = create(work, name);
      thread.setDaemon(true);
      thread.setContextClassLoader(Threads.class.getClassLoader());
      return thread;
    };
  }

  /**
   * Before Java 24 a thread refers to the class loader of all code on its creator's stack, up to
   * the nearest privileged call. Without one, a thread made during a plugin's call would keep that
   * plugin from being unloaded.
   */
  @SuppressWarnings("removal")
  private static Thread create(Runnable work, String name) {
    PrivilegedAction<Thread> create = () -> new Thread(null, work, name, 0, false);
    return java.security.AccessController.doPrivileged(create);
  }

  /** Waits briefly for an executor that has been shut down. */
  public static void awaitEnd(ExecutorService executor, String what) {
    try {
      if (!executor.awaitTermination(STOP_SECONDS, TimeUnit.SECONDS)) {
        LOG.warn("{} did not stop within {} s", what, STOP_SECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
