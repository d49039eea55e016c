package io.davit.core.internal.migration;

import io.davit.core.internal.migration.VolumePlan.Status;
import java.util.List;
import java.util.Optional;

/**
 * A plan, or what came of one.
 *
 * @param cutOver the cluster as it is now; empty after a failure or a rollback
 */
public record Report(List<VolumePlan> volumes, Optional<CutOver> cutOver) {
  public List<VolumePlan> with(Status status) {
    return volumes.stream().filter(volume -> volume.status() == status).toList();
  }

  /** Returns whether no selected volume is left to do. */
  public boolean isComplete() {
    return volumes.stream()
        .map(VolumePlan::status)
        .noneMatch(
            status -> status.isPending() || status == Status.SKIPPED || status == Status.FAILED);
  }
}
