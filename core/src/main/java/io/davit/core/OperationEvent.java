package io.davit.core;

import io.davit.api.StorageException;
import java.time.Duration;
import java.util.Optional;

/** A call to a plugin, at its start, on its way or at its end. */
public interface OperationEvent {
  /** Returns an id that all events of one call share, and no other call has. */
  default String id() {
    return "";
  }

  Operation operation();

  String pluginId();

  /** Returns the name of the volume or path that it was about. */
  String subject();

  /**
   * Returns the name of its volume, even when the subject is a path or a handle. Empty if the call
   * is about no single volume, or this node has no record that names it.
   */
  default Optional<String> volumeName() {
    return Optional.empty();
  }

  /** Returns the time since the call was made, waiting included. */
  Duration duration();

  /**
   * Returns why it failed; empty before its end. Each look at a copy that is still running is a
   * call of its own, which ends with a {@link io.davit.api.CopyInProgressException}.
   */
  Optional<StorageException> error();
}
