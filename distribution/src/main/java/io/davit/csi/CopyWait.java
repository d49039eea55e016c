package io.davit.csi;

import io.davit.api.CopyInProgressException;
import io.grpc.Context;
import io.grpc.Deadline;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Waits a little for a copy within one call, so that a short one needs no second call. A longer one
 * ends the call with its progress, as ABORTED, and the client's repeat goes on with it.
 */
final class CopyWait {
  private static final long LONGEST_MILLIS = 10_000;
  private static final long FIRST_PAUSE_MILLIS = 100;

  private CopyWait() {}

  static <T> T briefly(Supplier<T> attempt) {
    Context call = Context.current();
    Deadline clients = call.getDeadline();
    // The other half is for the last try, so that its answer still reaches the client.
    long patience =
        clients == null
            ? LONGEST_MILLIS
            : Math.min(LONGEST_MILLIS, clients.timeRemaining(TimeUnit.MILLISECONDS) / 2);
    Deadline end = Deadline.after(patience, TimeUnit.MILLISECONDS);
    for (long pause = FIRST_PAUSE_MILLIS; ; pause *= 2) {
      try {
        return attempt.get();
      } catch (CopyInProgressException progress) {
        long left = end.timeRemaining(TimeUnit.MILLISECONDS);
        if (left <= 0 || call.isCancelled() || !sleep(Math.min(pause, left))) {
          throw progress;
        }
      }
    }
  }

  private static boolean sleep(long millis) {
    try {
      Thread.sleep(millis);
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
