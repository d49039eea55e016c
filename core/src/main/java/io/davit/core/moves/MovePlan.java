package io.davit.core.moves;

import io.davit.api.AccessMode;
import io.davit.api.FileFeature;
import io.davit.api.ObjectRef;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * What moving one claim would do, as of one look. Davit implements this interface, which may gain
 * default methods.
 */
public interface MovePlan {
  ObjectRef claim();

  Status status();

  /** Returns the class of the volume that the claim has now. */
  Optional<String> fromClass();

  /** Returns the new class; empty if it is to be the old one, and that is unknown. */
  Optional<String> toClass();

  /** In a move between nodes, returns the node that the old volume lives on, if it has one. */
  Optional<String> fromNode();

  /** In a move between nodes, returns the node that the new volume is made on. */
  Optional<String> toNode();

  /** Returns the new volume's size, unless the claim has no volume to move. */
  OptionalLong sizeBytes();

  /** Returns how much there is to copy, if that could be measured. */
  OptionalLong usedBytes();

  /** Returns how it would be copied, in words for people; empty if nothing would be. */
  Optional<String> method();

  /** Returns what must stop for the last pass, such as "pod db-0" or "the mount at /srv/data". */
  List<String> users();

  /** Returns what the new volume is known not to keep, whether or not the request allows that. */
  Set<FileFeature> lostFeatures();

  /** Returns the claim's access modes that the new volume is known to lack. */
  Set<AccessMode> lostAccessModes();

  /** Returns why it is blocked. */
  List<String> reasons();

  /** Returns what else the operator should know. */
  List<String> notes();

  /** Where a claim stands. Later releases may add constants. */
  enum Status {
    /** Nothing is in the way. */
    READY,
    /** This move has begun, and applying it goes on from there. */
    BEGUN,
    /** This move is done, and waits to be finished or rolled back. */
    MOVED,
    /** Its volume is of that class, and where it should be, already. */
    NOT_NEEDED,
    /** Something is in the way. */
    BLOCKED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }
}
