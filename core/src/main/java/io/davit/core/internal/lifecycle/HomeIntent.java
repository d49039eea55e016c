package io.davit.core.internal.lifecycle;

import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.OptionalLong;

/**
 * An intent stored in Davit's home directory, where one short-lived process after another works on
 * it. Its state is kept in {@link #choices}. The time since an unanswered try is measured on the
 * wall clock, the only clock that those processes share.
 */
public abstract class HomeIntent implements OpenIntent {
  private static final String ABANDONING = "davit.io/abandoning";

  /** When a try last went unanswered, in milliseconds since 1970; 0 if none has. */
  private static final String UNANSWERED_AT = "davit.io/unanswered-at";

  /**
   * The value of {@link #UNANSWERED_AT} during a try. A later process that reads it knows that the
   * try's process died.
   */
  private static final String TRYING = "trying";

  private final Clock clock;

  /**
   * The value that {@link #UNANSWERED_AT} had before this try, restored if the back end answers.
   */
  private OptionalLong beforeThisTry = OptionalLong.empty();

  protected HomeIntent(Clock clock) {
    this.clock = clock;
  }

  @Override
  public final boolean isAbandoning() {
    return isAbandoning(choices());
  }

  /** Returns whether the intent that has stored these choices is being abandoned. */
  public static boolean isAbandoning(Map<String, String> choices) {
    return choices.containsKey(ABANDONING);
  }

  @Override
  public final void markAbandoning() {
    if (TRYING.equals(choices().get(UNANSWERED_AT))) {
      afterFailure(false);
    }
    if (!isAbandoning()) {
      remember(ABANDONING, "true");
    }
  }

  @Override
  public final void beforeTry() {
    if (beforeThisTry.isEmpty()) {
      beforeThisTry = OptionalLong.of(unansweredAt());
      remember(UNANSWERED_AT, TRYING);
    }
  }

  @Override
  public final void afterFailure(boolean answered) {
    remember(UNANSWERED_AT, Long.toString(answered ? beforeThisTry.orElse(0) : clock.millis()));
    beforeThisTry = OptionalLong.empty();
  }

  @Override
  public final Duration inDoubtFor() {
    long since = unansweredAt();
    Duration left = DOUBT.minusMillis(clock.millis() - since);
    // More than the whole time is left only if the clock has been set back.
    return left.isNegative() || left.compareTo(DOUBT) > 0 ? Duration.ZERO : left;
  }

  private long unansweredAt() {
    String stored = choices().getOrDefault(UNANSWERED_AT, "0");
    // A process died during a try, at an unknown time. Assume the latest possible: now.
    return stored.equals(TRYING) ? clock.millis() : Long.parseLong(stored);
  }
}
