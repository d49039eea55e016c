package io.davit.core.internal.lifecycle;

import java.time.Clock;
import java.time.Duration;
import java.util.OptionalLong;

/**
 * An intent in a home, which short-lived processes take turns at. Its state lies among its choices,
 * and its doubt is timed on the wall clock, the only one that those processes share.
 */
public abstract class HomeIntent implements OpenIntent {
  private static final String ABANDONING = "davit.io/abandoning";

  /** When a try last went unanswered, in milliseconds since 1970; 0 if none has. */
  private static final String UNANSWERED_AT = "davit.io/unanswered-at";

  private final Clock clock;

  /** The value from before the present try, which replaces the stored one until it is answered. */
  private OptionalLong beforeThisTry = OptionalLong.empty();

  protected HomeIntent(Clock clock) {
    this.clock = clock;
  }

  @Override
  public final boolean isAbandoning() {
    return choices().containsKey(ABANDONING);
  }

  @Override
  public final void markAbandoning() {
    if (!isAbandoning()) {
      remember(ABANDONING, "true");
    }
  }

  @Override
  public final void beforeTry() {
    if (beforeThisTry.isEmpty()) {
      beforeThisTry = OptionalLong.of(unansweredAt());
      remember(UNANSWERED_AT, Long.toString(clock.millis()));
    }
  }

  @Override
  public final void afterFailure(boolean answered) {
    remember(UNANSWERED_AT, Long.toString(answered ? beforeThisTry.orElse(0) : clock.millis()));
    beforeThisTry = OptionalLong.empty();
  }

  @Override
  public final Duration inDoubtFor() {
    Duration left = DOUBT.minusMillis(clock.millis() - unansweredAt());
    // More than the whole time is left only if the clock has been set back.
    return left.isNegative() || left.compareTo(DOUBT) > 0 ? Duration.ZERO : left;
  }

  private long unansweredAt() {
    return Long.parseLong(choices().getOrDefault(UNANSWERED_AT, "0"));
  }
}
