package io.davit.core.internal.audit;

import io.davit.api.ObjectRef;
import io.davit.core.Problem;
import io.davit.core.claims.AuditReport;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.claims.Diagnostics;
import io.davit.core.internal.catalog.CatalogDiagnostics;
import io.davit.core.internal.catalog.CatalogVolumes;
import java.util.List;
import java.util.stream.Stream;

/** The checks of a catalog and its runtime. */
public record HomeDiagnostics(CatalogVolumes volumes) implements Diagnostics {
  @Override
  public AuditReport audit() {
    return Audit.run(volumes.runtime(), new CatalogInventory(volumes.catalog(), volumes.runtime()));
  }

  @Override
  public ClaimExplanation explain(ObjectRef claim) {
    return CatalogDiagnostics.explain(volumes, claim);
  }

  @Override
  public List<Problem> problems() {
    return Stream.concat(
            volumes.runtime().problems().stream(),
            CatalogDiagnostics.problems(volumes.catalog()).stream())
        .toList();
  }
}
