package io.davit.plugins.iscsi.node;

import io.davit.api.Request;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** Pauses between looks at something that takes a moment, ever longer, up to a total. */
final class Patience {
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

  private final Request request;
  private Duration next = Duration.ofMillis(25);
  private Duration spent = Duration.ZERO;

  Patience(Request request) {
    this.request = request;
  }

  /** Pauses and returns true, unless the pauses so far have reached this many seconds. */
  boolean pauseWithin(int seconds) {
    if (spent.toSeconds() >= seconds) {
      return false;
    }
    request.pause(next);
    spent = spent.plus(next);
    next = Collections.min(List.of(next.multipliedBy(2), LONGEST_PAUSE));
    return true;
  }
}
