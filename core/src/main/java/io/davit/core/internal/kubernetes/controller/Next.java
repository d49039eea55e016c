package io.davit.core.internal.kubernetes.controller;

import java.time.Duration;

/** When a job is to run again for a key, if nothing queues it sooner. */
record Next(Next.When when, Duration delay) {
  static final Next DONE = new Next(When.NEVER, Duration.ZERO);
  static final Next BACK_OFF = new Next(When.BACK_OFF, Duration.ZERO);
  static final Next SLOWLY = new Next(When.SLOWLY, Duration.ZERO);
  static final Next NOW = after(Duration.ZERO);

  enum When {
    NEVER,
    /** It is waiting for something, and has not failed. */
    AFTER_DELAY,
    /** It lost a race for an object. */
    AFTER_CONFLICT,
    BACK_OFF,
    SLOWLY
  }

  static Next after(Duration delay) {
    return new Next(When.AFTER_DELAY, delay);
  }
}
