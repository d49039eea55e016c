package io.davit.core.moves;

import java.time.Duration;

/** How {@link Moves#rollBack} goes about it. Each {@code with} method returns a changed copy. */
public final class RollbackOptions {
  private final boolean force;
  private final boolean evict;
  private final Duration timeout;

  private RollbackOptions(boolean force, boolean evict, Duration timeout) {
    this.force = force;
    this.evict = evict;
    this.timeout = timeout;
  }

  public static RollbackOptions defaults() {
    return new RollbackOptions(false, false, MoveRequest.DEFAULT_TIMEOUT);
  }

  /** Goes back although the claim then lacks what was written to the new volume. */
  public RollbackOptions withForce(boolean value) {
    return new RollbackOptions(value, evict, timeout);
  }

  /** As {@link MoveRequest.Builder#evict}. */
  public RollbackOptions withEvict(boolean value) {
    return new RollbackOptions(force, value, timeout);
  }

  /** As {@link MoveRequest.Builder#timeout}. */
  public RollbackOptions withTimeout(Duration value) {
    return new RollbackOptions(force, evict, MoveRequest.checkedTimeout(value));
  }

  public boolean force() {
    return force;
  }

  public boolean evict() {
    return evict;
  }

  public Duration timeout() {
    return timeout;
  }
}
