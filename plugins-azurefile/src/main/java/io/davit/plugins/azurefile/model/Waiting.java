package io.davit.plugins.azurefile.model;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import java.time.Duration;

/** Pauses whose length Azure may dictate, so that giving up says when to come back. */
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

  /** Returns the pauses for when Azure asks for none. */
  public static Backoff backoff(Request request) {
    return Backoff.doubling(request, Duration.ofMillis(200), Duration.ofMillis(12_800));
  }
}
