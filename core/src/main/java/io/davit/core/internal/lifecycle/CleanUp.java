package io.davit.core.internal.lifecycle;

import io.davit.api.StorageException;
import java.time.Duration;

/** How abandoning an intent has ended. */
public sealed interface CleanUp {
  /** Returns this, or throws why the back end could not be cleared. */
  default CleanUp orThrow() {
    if (this instanceof Stuck stuck) {
      throw stuck.error();
    }
    return this;
  }

  /** The back end is cleared, and the intent has ended. */
  record Removed() implements CleanUp {}

  /** The intent has ended, and the back end was left as it is. */
  record Kept(String reason) implements CleanUp {}

  /**
   * The back end is cleared, but an unanswered try may still create something: abandon the intent
   * again after this delay.
   */
  record Repeat(Duration delay) implements CleanUp {
    /** Returns the delay, rounded up. */
    public long seconds() {
      return delay.plusMillis(999).toSeconds();
    }
  }

  /** The back end could not be cleared, and the intent stays. */
  record Stuck(StorageException error) implements CleanUp {}
}
