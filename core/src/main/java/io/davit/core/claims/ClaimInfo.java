package io.davit.core.claims;

import io.davit.api.AccessMode;
import io.davit.api.ObjectRef;
import io.davit.api.VolumeMode;
import java.util.Optional;
import java.util.Set;

/** A PersistentVolumeClaim: what it asks for, and what it has been given. */
public interface ClaimInfo extends ObjectInfo {
  ObjectRef ref();

  Phase phase();

  /** Returns whether its deletion has begun and not finished. */
  boolean isBeingDeleted();

  /** Returns its class. In a catalog, that of a claim which has moved is its new one. */
  Optional<String> className();

  /** Returns the volume that it is bound to or, while it is Pending, the one that it asks for. */
  Optional<String> volumeName();

  long requestedBytes();

  /** Returns its volume's real size; 0 while it is Pending. */
  long sizeBytes();

  /** Returns that size as a quantity such as {@code 10Gi}; empty while it is Pending. */
  Optional<String> size();

  Set<AccessMode> accessModes();

  VolumeMode volumeMode();

  /** Whether a claim has a volume. */
  enum Phase {
    PENDING,
    BOUND,
    /** Its volume's object has gone, which happens only in a cluster. */
    LOST
  }
}
