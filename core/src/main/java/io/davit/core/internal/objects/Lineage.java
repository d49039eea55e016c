package io.davit.core.internal.objects;

import io.davit.core.VolumeSpec;
import java.util.List;

/** What a catalog or a cluster knows of the copies to and from one claim. */
public interface Lineage {
  /**
   * Adds the claim's source to its request, as far as it can be seen from here. Throws with the
   * reason while the source cannot be copied.
   */
  VolumeSpec withSource(VolumeSpec request, Key source);

  /** Returns the snapshots that name the claim. */
  List<SnapshotObject> snapshots();

  /** Returns lines on where its data came from, and on a copy into it that has not ended. */
  List<String> lines();
}
