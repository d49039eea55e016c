package io.davit.core.internal.catalog;

import io.davit.api.ObjectRef;
import io.davit.core.moves.MovePhase;
import java.time.Instant;
import java.util.Optional;

/**
 * A move in the catalog's journal.
 *
 * @param swapped whether the claim has the new volume
 */
record StoredMove(
    ObjectRef claim,
    String claimUid,
    MovePhase phase,
    boolean swapped,
    String oldVolume,
    String newVolume,
    Optional<String> fromClass,
    String toClass,
    long sizeBytes,
    Instant startedAt) {

  /** Returns the volume that the claim has. */
  String current() {
    return swapped ? newVolume : oldVolume;
  }

  /** Returns the other volume, which ending the move gives up. */
  String spare() {
    return swapped ? oldVolume : newVolume;
  }

  /** Returns whether nothing is left to do but give up the spare volume. */
  boolean isEnding() {
    return phase == ending();
  }

  MovePhase ending() {
    return swapped ? MovePhase.FINISHING : MovePhase.ROLLING_BACK;
  }

  /** Returns whether the new volume is still to be put under the claim. */
  boolean isBeforeSwap() {
    return !swapped && !isEnding();
  }

  StoredMove at(MovePhase next) {
    return at(next, swapped);
  }

  StoredMove at(MovePhase next, boolean onNewVolume) {
    return new StoredMove(
        claim,
        claimUid,
        next,
        onNewVolume,
        oldVolume,
        newVolume,
        fromClass,
        toClass,
        sizeBytes,
        startedAt);
  }
}
