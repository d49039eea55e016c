package io.davit.core;

import io.davit.api.StorageException;
import java.time.Duration;
import java.util.Optional;

/** A call that has ended. */
public interface OperationEvent {
  Operation operation();

  String pluginId();

  /** Returns the name of the volume or path that it was about. */
  String subject();

  Duration duration();

  Optional<StorageException> error();
}
