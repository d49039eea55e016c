package io.davit.core.internal.migration;

import io.davit.core.kubernetes.CutOver;
import io.davit.core.kubernetes.MigrationReport;
import io.davit.core.kubernetes.VolumePlan;
import java.util.List;
import java.util.Optional;

/** A {@link MigrationReport} as a value. */
public record Report(List<VolumePlan> volumes, Optional<CutOver> cutOver)
    implements MigrationReport {}
