package io.davit.core.moves;

import io.davit.api.ObjectRef;
import java.time.Instant;
import java.util.Optional;

/**
 * A move that is neither finished nor rolled back. Davit implements this interface, which may gain
 * default methods.
 */
public interface MoveInfo {
  ObjectRef claim();

  MovePhase phase();

  Optional<String> fromClass();

  String toClass();

  /** In a move between nodes, returns the node that the old volume lives on, if it has one. */
  Optional<String> fromNode();

  /** In a move between nodes, returns the node that the new volume is made on. */
  Optional<String> toNode();

  /** Returns the name that the old volume has now. In a cluster, the swap changes it. */
  String oldVolume();

  /** Returns the name that the new volume has now, once it exists. */
  Optional<String> newVolume();

  Instant startedAt();

  /** Returns whether the claim has been deleted, so that only cleaning up is left. */
  boolean claimDeleted();

  /** Says where it stands and how it can end, in words for people. */
  String describe();
}
