package io.davit.core;

import io.davit.api.Pool;
import java.util.OptionalLong;

/**
 * What one class can still get from one pool. Davit implements this interface, which may gain
 * default methods.
 */
public interface Room {
  /** Returns the figures as the back end has them. */
  Pool pool();

  /**
   * Returns how much is left for new volumes: what the class's {@code overcommit} still allows, or
   * else the pool's free space. Empty if that is not known.
   */
  OptionalLong availableBytes();

  /** Returns the size past which a new volume is refused; empty if no such limit is known. */
  OptionalLong largestVolumeBytes();
}
