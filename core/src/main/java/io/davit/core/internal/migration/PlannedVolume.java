package io.davit.core.internal.migration;

import io.davit.core.kubernetes.VolumePlan;
import java.util.List;
import java.util.Optional;

/** A {@link VolumePlan} as a value. */
public record PlannedVolume(
    String name,
    Optional<String> claim,
    Optional<String> className,
    String size,
    String reclaimPolicy,
    Status status,
    List<String> reasons,
    List<String> notes,
    Optional<String> replacement)
    implements VolumePlan {

  PlannedVolume ended(Status outcome, String... why) {
    return new PlannedVolume(
        name, claim, className, size, reclaimPolicy, outcome, List.of(why), notes, replacement);
  }
}
