package io.davit.core.kubernetes;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * What a migration is to do with one volume, or has done. Davit implements this interface, which
 * may gain default methods.
 */
public interface VolumePlan {
  String name();

  /** Returns its claim as {@code NAMESPACE/NAME}. */
  Optional<String> claim();

  Optional<String> className();

  /** Returns its capacity as its object has it, such as {@code 2Gi}. */
  String size();

  /** Returns the reclaim policy that it ends with. */
  String reclaimPolicy();

  Status status();

  /** Returns why it is skipped, or failed. */
  List<String> reasons();

  /** Returns what else the operator should know, such as what will not work. */
  List<String> notes();

  /** Returns its migrated manifest as JSON, as one would keep it in a repository. */
  Optional<String> replacement();

  /** Where a volume stands. Later releases may add constants. */
  enum Status {
    /** Nothing is in the way. */
    READY,
    /** An earlier run did not finish it. */
    INTERRUPTED,
    /** Something is in the way, and it is as it was. */
    SKIPPED,
    /** This run did not finish it. */
    FAILED,
    MIGRATED,
    ALREADY_MIGRATED,
    /** A rollback has made it an in-tree volume again. */
    RESTORED,
    /** It has been deleted since it was saved. */
    DELETED;

    /** Returns whether applying the plan would work on it. */
    public boolean isPending() {
      return this == READY || this == INTERRUPTED;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }
}
