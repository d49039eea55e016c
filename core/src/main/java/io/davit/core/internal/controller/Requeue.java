package io.davit.core.internal.controller;

import java.time.Duration;

/** When a reconciler is to run again for a key, if nothing queues it sooner. */
record Requeue(Requeue.When when, Duration delay) {
  static final Requeue DONE = new Requeue(When.NEVER, Duration.ZERO);
  static final Requeue ON_CHANGE = new Requeue(When.ON_CHANGE, Duration.ZERO);
  static final Requeue BACK_OFF = new Requeue(When.BACK_OFF, Duration.ZERO);
  static final Requeue SLOWLY = new Requeue(When.SLOWLY, Duration.ZERO);
  static final Requeue IN_TURN = new Requeue(When.IN_TURN, Duration.ZERO);
  static final Requeue NOW = after(Duration.ZERO);

  enum When {
    NEVER,
    /** Only when it is queued again. Its count of failures stands until then. */
    ON_CHANGE,
    /** It is waiting for something, and has not failed. */
    AFTER_DELAY,
    /** It has found its back end, and takes its turn there. Its count of failures stands. */
    IN_TURN,
    /** It lost a race for an object. */
    AFTER_CONFLICT,
    BACK_OFF,
    SLOWLY
  }

  static Requeue after(Duration delay) {
    return new Requeue(When.AFTER_DELAY, delay);
  }
}
