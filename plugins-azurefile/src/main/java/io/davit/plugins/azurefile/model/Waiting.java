package io.davit.plugins.azurefile.model;

import io.davit.api.ErrorKind;
import io.davit.api.Request;
import java.time.Duration;

/** Pauses that give up early when the call's deadline leaves no room for them. */
public final class Waiting {
  private static final Duration ROOM_TO_ASK_AGAIN = Duration.ofMillis(500);

  private Waiting() {}

  /** Pauses, or fails with {@link ErrorKind#BUSY} and the reason for waiting. */
  public static void pause(Request request, Duration time, String reason) {
    if (time.plus(ROOM_TO_ASK_AGAIN).compareTo(request.remaining()) > 0) {
      throw ErrorKind.BUSY.error("%s; try again in %d s", reason, time.toSeconds() + 1);
    }
    request.pause(time);
  }

  /** Returns a pause that doubles with each try, counted from 0, up to about 13 seconds. */
  public static Duration backOff(int attempt) {
    return Duration.ofMillis(200L << Math.min(attempt, 6));
  }
}
