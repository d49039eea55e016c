package io.davit.cli;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Keeps a server's process alive. */
final class Serving {
  private static final Duration CHECK = Duration.ofSeconds(1);

  private Serving() {}

  /**
   * Returns only if the server fails. A signal is the ordinary way to stop, and ends in exit code
   * 0.
   */
  static void untilSignal(Runnable stop, BooleanSupplier works) throws InterruptedException {
    Thread hook =
        new Thread(
            () -> {
              stop.run();
              Runtime.getRuntime().halt(0);
            });
    Runtime.getRuntime().addShutdownHook(hook);
    try {
      while (works.getAsBoolean()) {
        Thread.sleep(CHECK.toMillis());
      }
    } finally {
      try {
        Runtime.getRuntime().removeShutdownHook(hook);
      } catch (IllegalStateException alreadyStopping) {
        hook.join();
      }
    }
  }
}
