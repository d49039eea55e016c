package io.davit.core.internal.controller;

import java.time.Duration;

/**
 * The controller's pauses.
 *
 * @param lease how long a silent leader keeps its Lease
 * @param firstRetry the pause after one failure; it doubles with each further one
 * @param slowRetry the longest pause, and the one after a refusal
 * @param settle how long a back end may go on with a call whose answer was lost
 * @param resync how often everything unfinished is looked at again
 * @param drain how long calls in flight may take to end when the controller is stopped
 */
public record Timing(
    Duration lease,
    Duration firstRetry,
    Duration slowRetry,
    Duration settle,
    Duration resync,
    Duration drain) {
  public static Timing standard(Duration lease) {
    return new Timing(
        lease,
        Duration.ofSeconds(1),
        Duration.ofMinutes(5),
        Duration.ofSeconds(20),
        Duration.ofMinutes(15),
        Duration.ofSeconds(10));
  }

  /** Returns the pause after this many failures in a row, which doubles up to the slow retry. */
  Duration backOff(int failures) {
    Duration doubled = firstRetry.multipliedBy(1L << Math.min(Math.max(failures - 1, 0), 20));
    return doubled.compareTo(slowRetry) < 0 ? doubled : slowRetry;
  }
}
