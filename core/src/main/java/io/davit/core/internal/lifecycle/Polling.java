package io.davit.core.internal.lifecycle;

import io.davit.api.CopyInProgressException;
import io.davit.core.internal.host.CallScope;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Repeats a try for as long as its copy is in progress. */
public final class Polling {
  private static final Duration FIRST_PAUSE = Duration.ofMillis(100);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);

  private Polling() {}

  /** Waits however long the copy takes. Each try still has its deadline. */
  public static <T> T toTheEnd(Supplier<T> attempt) {
    return within(ChronoUnit.FOREVER.getDuration(), attempt);
  }

  /** Begins no try after the limit, and then throws how far the copy has come. */
  public static <T> T within(Duration limit, Supplier<T> attempt) {
    long began = System.nanoTime();
    for (Duration pause = FIRST_PAUSE; ; pause = longer(pause)) {
      try {
        return attempt.get();
      } catch (CopyInProgressException progress) {
        if (pause.plusNanos(System.nanoTime() - began).compareTo(limit) >= 0) {
          throw progress;
        }
      }
      try {
        TimeUnit.NANOSECONDS.sleep(pause.toNanos());
      } catch (InterruptedException e) {
        throw CallScope.interrupted();
      }
    }
  }

  private static Duration longer(Duration pause) {
    Duration doubled = pause.multipliedBy(2);
    return doubled.compareTo(LONGEST_PAUSE) < 0 ? doubled : LONGEST_PAUSE;
  }
}
