package io.davit.plugins.glusterfs;

import io.davit.api.Request;
import io.davit.api.StorageException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Growing, jittered pauses between tries. */
final class Backoff {
  private static final long FIRST_MILLIS = 40;
  private static final long LONGEST_MILLIS = 2000;

  private final Request request;
  private long millis = FIRST_MILLIS;

  Backoff(Request request) {
    this.request = request;
  }

  /** Pauses, or throws the error that was being waited out if no time is left for another try. */
  void pauseOr(StorageException error) {
    Duration pause = Duration.ofMillis(ThreadLocalRandom.current().nextLong(millis / 2, millis));
    if (request.remaining().compareTo(pause.multipliedBy(2)) < 0) {
      throw error;
    }
    request.pause(pause);
    millis = Math.min(2 * millis, LONGEST_MILLIS);
  }
}
