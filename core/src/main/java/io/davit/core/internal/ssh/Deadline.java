package io.davit.core.internal.ssh;

import java.time.Duration;

/** The moment at which a command's time is up. */
record Deadline(long nanos) {
  private static final Duration LONGEST = Duration.ofDays(365);

  static Deadline after(Duration time) {
    return new Deadline(
        System.nanoTime() + (time.compareTo(LONGEST) < 0 ? time : LONGEST).toNanos());
  }

  /** Returns at least a millisecond, because the SSH library reads zero as "for ever". */
  Duration left() {
    return Duration.ofNanos(Math.max(1_000_000, nanos - System.nanoTime()));
  }

  Deadline within(Duration limit) {
    return left().compareTo(limit) < 0 ? this : after(limit);
  }
}
