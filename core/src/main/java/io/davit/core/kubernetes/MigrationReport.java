package io.davit.core.kubernetes;

import io.davit.core.kubernetes.VolumePlan.Status;
import java.util.List;
import java.util.Optional;

/**
 * A migration's plan, or what came of it. Davit implements this interface, which may gain default
 * methods.
 */
public interface MigrationReport {
  /** Returns the selected volumes. */
  List<VolumePlan> volumes();

  /** Returns what is left in the whole cluster; empty after a failure, a stop or a rollback. */
  Optional<CutOver> cutOver();

  /** Returns the selected volumes that have this status. */
  default List<VolumePlan> volumes(Status status) {
    return volumes().stream().filter(volume -> volume.status() == status).toList();
  }

  /** Returns whether a volume is still waiting for its turn. */
  default boolean hasPending() {
    return volumes().stream().anyMatch(volume -> volume.status().isPending());
  }

  /** Returns whether no selected volume is left to do. */
  default boolean isComplete() {
    return !hasPending() && volumes(Status.SKIPPED).isEmpty() && volumes(Status.FAILED).isEmpty();
  }
}
