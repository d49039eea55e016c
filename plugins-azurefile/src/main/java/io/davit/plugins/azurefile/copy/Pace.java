package io.davit.plugins.azurefile.copy;

import jakarta.inject.Inject;
import java.time.Duration;

/** How long one call works on a copy, which a test changes by binding its own instance. */
public final class Pace {
  private final Duration slice;

  @Inject
  Pace() {
    this(Duration.ofSeconds(10));
  }

  public Pace(Duration slice) {
    this.slice = slice;
  }

  Duration slice() {
    return slice;
  }
}
