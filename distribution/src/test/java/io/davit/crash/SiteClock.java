package io.davit.crash;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;

/** The time that all runtimes of one site see. It runs as usual, and a test can move it on. */
final class SiteClock implements InstantSource {
  /**
   * A recovery moves it on at most twice. It starts that far behind, because the Heketi stand-in
   * keeps real time and refuses a token from the future.
   */
  private volatile Duration offset = Duration.ofMinutes(-2);

  @Override
  public Instant instant() {
    return Instant.now().plus(offset);
  }

  synchronized void advanceOneMinute() {
    offset = offset.plusMinutes(1);
  }

  Clock asClock() {
    return withZone(ZoneOffset.UTC);
  }
}
