package io.davit.core.internal.lifecycle;

import io.davit.api.Snapshot;
import java.util.List;

/** What one store knows about a snapshot that is to be deleted. */
public interface SnapshotRecord {
  Snapshot snapshot();

  /** Returns the other objects that have its plugin and handle, and so its data. */
  List<String> twins();

  /** Returns the unfinished restores that read it, such as "claim default/copy". */
  List<String> copies();

  /** As {@link VolumeRecord#markDeleting}. */
  default void markDeleting(Runnable check) {
    check.run();
  }

  /** Takes that mark back, after a refusal that has touched no data. */
  default void unmarkDeleting() {}
}
