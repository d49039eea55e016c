package io.davit.api.host;

import io.davit.api.ErrorKind;
import java.util.function.Supplier;

/**
 * Keyed locks that hold across all processes with one home, and end with their process. Each plugin
 * has keys of its own. The runtime already runs one call per volume at a time.
 */
public interface Locks {
  /**
   * Does work under a lock, which one thread may take again. If the deadline passes while it waits,
   * it fails with {@link ErrorKind#BUSY}.
   */
  <T> T call(String key, Supplier<T> work);

  /** Like {@link #call}, for work with no result. */
  default void run(String key, Runnable work) {
    call(
        key,
        () -> {
          work.run();
          return true;
        });
  }
}
