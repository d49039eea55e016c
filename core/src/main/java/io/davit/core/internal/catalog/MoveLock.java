package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.claims.InputException;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.host.FileLocks;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.nio.channels.FileLock;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/** Lets one process at a time work on a claim's move. It ends with its process. */
final class MoveLock {
  private static final Duration LOOK_EVERY = Duration.ofMillis(100);

  private MoveLock() {}

  /** Runs work under the lock, or fails if another has not let go of it within the patience. */
  static <T> T call(CatalogVolumes volumes, ObjectRef claim, Duration patience, Supplier<T> work) {
    FileLocks locks = RoutedVolumes.hostOf(volumes.runtime()).locks();
    String key = "the move of " + Key.claim(claim);
    long began = System.nanoTime();
    Optional<FileLock> held = locks.tryHold(key);
    while (held.isEmpty()) {
      if (System.nanoTime() - began >= patience.toNanos()) {
        throw new InputException(
            ErrorKind.BUSY,
            "another command is working on " + key + ": let it end, or interrupt it");
      }
      pause();
      held = locks.tryHold(key);
    }
    try {
      return work.get();
    } finally {
      locks.release(held.get());
    }
  }

  /** Waits between two looks at what another process does. */
  static void pause() {
    try {
      Thread.sleep(LOOK_EVERY.toMillis());
    } catch (InterruptedException e) {
      throw CallScope.interrupted();
    }
  }
}
