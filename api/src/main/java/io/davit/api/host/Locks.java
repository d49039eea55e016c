package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.util.function.Supplier;

/**
 * Keyed locks that hold across all processes with one home, and end with their process. Each plugin
 * has keys of its own. The runtime already runs one call per volume at a time.
 */
public interface Locks {
  /**
   * Does work under a lock, which one thread may take again. What the work throws passes unchanged.
   *
   * @throws StorageException {@link ErrorKind#BUSY} if the deadline passes while it waits, {@link
   *     ErrorKind#OUTCOME_UNKNOWN} if the wait is interrupted, or {@link ErrorKind#UNAVAILABLE} if
   *     the runtime has been closed. The work has then not begun.
   */
  <T> T call(String key, Supplier<T> work);

  /**
   * Like {@link #call}, for work with no result.
   *
   * @throws StorageException as {@link #call} does
   */
  default void run(String key, Runnable work) {
    call(
        key,
        () -> {
          work.run();
          return true;
        });
  }
}
