package io.davit.core.internal.migration;

import io.davit.core.internal.migration.VolumePlan.Status;
import java.util.List;
import java.util.Optional;

/**
 * A plan, or what came of one.
 *
 * @param cutOver the cluster as it is now; empty after a failure, a stop or a rollback
 */
public record Report(List<VolumePlan> volumes, Optional<CutOver> cutOver) {
  public List<VolumePlan> with(Status status) {
    return volumes.stream().filter(volume -> volume.status() == status).toList();
  }

  /** Returns whether a volume is still waiting for its turn. */
  public boolean hasPending() {
    return volumes.stream().anyMatch(volume -> volume.status().isPending());
  }

  /** Returns whether no selected volume is left to do. */
  public boolean isComplete() {
    return !hasPending() && with(Status.SKIPPED).isEmpty() && with(Status.FAILED).isEmpty();
  }
}
