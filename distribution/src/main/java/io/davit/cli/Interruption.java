package io.davit.cli;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Turns a signal into an interrupt of the thread that made this, and lets it clear up. */
final class Interruption implements AutoCloseable {
  private final CountDownLatch ended = new CountDownLatch(1);
  private final Thread hook;
  private volatile boolean struck;

  /**
   * Listens until it is closed.
   *
   * @param patience how long the process waits for that after a signal
   * @param onOverdue runs if it has waited in vain
   */
  Interruption(Duration patience, Runnable onSignal, Runnable onOverdue) {
    Thread worker = Thread.currentThread();
    hook =
        new Thread(
            () -> {
              struck = true;
              onSignal.run();
              worker.interrupt();
              try {
                if (!ended.await(patience.toSeconds(), TimeUnit.SECONDS)) {
                  onOverdue.run();
                }
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
            });
    Runtime.getRuntime().addShutdownHook(hook);
  }

  boolean hasStruck() {
    return struck;
  }

  @Override
  public void close() {
    ended.countDown();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException alreadyStopping) {
      // The hook ends by itself now, and the exit code is the signal's.
    }
  }
}
