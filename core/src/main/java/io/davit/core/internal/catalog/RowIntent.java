package io.davit.core.internal.catalog;

import io.davit.core.internal.lifecycle.CleanUp;
import io.davit.core.internal.lifecycle.HomeIntent;
import java.time.Clock;
import java.time.Duration;

/** An intent that is a row of the catalog. A later command repeats an abandon that is in doubt. */
abstract class RowIntent extends HomeIntent {
  /** The choice that is "true" while a later command is to abandon the intent again. */
  static final String SECOND_LOOK = "davit.io/second-look";

  /** The time limit for repeating an abandon, which delays an unrelated command. */
  static final Duration SECOND_LOOK_LIMIT = Duration.ofSeconds(30);

  RowIntent(Clock clock) {
    super(clock);
  }

  final void noteCleanUp(CleanUp cleanUp) {
    if (cleanUp instanceof CleanUp.Repeat) {
      remember(SECOND_LOOK, "true");
    }
  }

  final boolean awaitsSecondLook() {
    return "true".equals(choices().get(SECOND_LOOK));
  }

  /** Returns true, only once, when the doubt has expired and the abandon is to be repeated. */
  final boolean takeTurnForSecondLook() {
    boolean due = awaitsSecondLook() && inDoubtFor().isZero();
    if (due) {
      remember(SECOND_LOOK, "false");
    }
    return due;
  }
}
