package io.davit.core.claims;

import io.davit.api.ObjectRef;
import java.time.Instant;
import java.util.Optional;

/**
 * A VolumeSnapshot. {@link ClaimSnapshots#snapshot} gives the form that the runtime's calls take.
 */
public interface SnapshotInfo extends ObjectInfo {
  ObjectRef ref();

  /** Returns the claim that it is of, which may be gone; empty for a CSI client's snapshot. */
  Optional<ObjectRef> claim();

  Optional<String> className();

  /** Returns the point in time that it shows; empty until it is taken. */
  Optional<Instant> takenAt();

  /** Returns the least size of a claim that is restored from it; 0 until it is taken. */
  long sizeBytes();

  /** Returns whether its deletion has begun and not finished. */
  boolean isBeingDeleted();

  /** Returns why the last try did not take it, or how far its copy had come. */
  Optional<String> lastFailure();
}
