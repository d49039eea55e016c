package io.davit.core.claims;

import io.davit.api.AccessMode;
import io.davit.api.ObjectRef;
import io.davit.api.VolumeMode;
import java.util.Optional;
import java.util.Set;

/** A PersistentVolume. {@link Claims#volume} gives the form that the runtime's calls take. */
public interface VolumeInfo extends ObjectInfo {
  Phase phase();

  /** Returns whether its deletion has begun and not finished. */
  boolean isBeingDeleted();

  /** Returns the claim that it is reserved for, is bound to, or was released by. */
  Optional<ObjectRef> claim();

  Optional<String> className();

  long sizeBytes();

  Set<AccessMode> accessModes();

  VolumeMode volumeMode();

  ReclaimPolicy reclaimPolicy();

  /** Returns whether it was provisioned here. Only then can its data be deleted. */
  boolean isOwned();

  /** Whether a volume has a claim. */
  enum Phase {
    AVAILABLE,
    BOUND,
    /** Its claim has gone, and it may still hold that claim's data. */
    RELEASED,
    /** Its claim has gone, and deleting its data failed. */
    FAILED
  }
}
