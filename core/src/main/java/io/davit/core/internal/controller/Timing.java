package io.davit.core.internal.controller;

import io.davit.core.internal.lifecycle.OpenIntent;
import java.time.Duration;

/**
 * The controller's pauses.
 *
 * @param lease how long a silent leader keeps its Lease
 * @param firstRetry the pause after one failure; it doubles with each further one
 * @param slowRetry the longest pause, and the one after a refusal
 * @param doubt how long a back end may go on with a call whose answer was lost
 * @param resync how often everything unfinished is looked at again
 * @param drain how long calls in flight may take to end when the controller is stopped
 */
public record Timing(
    Duration lease,
    Duration firstRetry,
    Duration slowRetry,
    Duration doubt,
    Duration resync,
    Duration drain) {
  public static Timing standard(Duration lease) {
    return new Timing(
        lease,
        Duration.ofSeconds(1),
        Duration.ofMinutes(5),
        OpenIntent.DOUBT,
        Duration.ofMinutes(15),
        Duration.ofSeconds(10));
  }

  /** Returns how long a back end may leave its calls unanswered before it counts as stalled. */
  Duration patience() {
    return firstRetry.multipliedBy(5);
  }

  /** Returns how long an agent may take to show that it has seen a call. */
  Duration pickUp() {
    return Duration.ofMillis(Math.max(2000, patience().multipliedBy(2).toMillis()));
  }

  /** Returns how long a back end is judged by its last answer, or by its last unanswered call. */
  Duration memory() {
    return firstRetry.multipliedBy(30);
  }

  /** Returns the time-out of a request for the Lease, which leaves time for another try. */
  Duration leaseRequest() {
    return Duration.ofMillis(Math.max(1000, lease.toMillis() / 5));
  }

  /** Returns how often to look whether the cluster has snapshots, or a move to clean up. */
  Duration discovery() {
    return firstRetry.multipliedBy(5);
  }

  /** Returns how often each back end is asked for its room. */
  Duration roomPoll() {
    return firstRetry.multipliedBy(60);
  }

  /** Returns how long the scheduler may take to try a pod again. It backs off for up to 10 s. */
  Duration scheduling() {
    return firstRetry.multipliedBy(15);
  }

  /** Returns for how long changes of room are gathered before they are acted on. */
  Duration roomTick() {
    return Duration.ofMillis(Math.max(10, firstRetry.toMillis() / 5));
  }

  /** Returns the pause after so many reports of one copy's progress. */
  Duration progressPause(int reports) {
    return backOff(firstRetry.multipliedBy(15), reports);
  }

  /** Returns a pause that doubles with each failure in a row, up to the slow retry. */
  Duration backOff(Duration first, int failures) {
    Duration doubled = first.multipliedBy(1L << Math.min(Math.max(failures - 1, 0), 20));
    return doubled.compareTo(slowRetry) < 0 ? doubled : slowRetry;
  }
}
