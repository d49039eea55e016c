package io.davit.core.internal.audit;

import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.Problem;
import io.davit.core.claims.AuditReport;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.claims.Diagnostics;
import io.davit.core.claims.MountInfo;
import io.davit.core.internal.DavitRuntime;
import io.davit.core.internal.bundle.Bundle;
import io.davit.core.internal.catalog.CatalogDiagnostics;
import io.davit.core.internal.catalog.CatalogMounts;
import io.davit.core.internal.catalog.CatalogVolumes;
import io.davit.core.internal.catalog.CopyProblems;
import io.davit.core.internal.node.CopyHolds;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
    return Stream.of(
            volumes.runtime().problems(),
            CatalogDiagnostics.problems(volumes.catalog()),
            CopyProblems.ofFills(volumes),
            strayHolds())
        .flatMap(List::stream)
        .toList();
  }

  @Override
  public List<MountInfo> mounts(boolean measure) {
    return new CatalogMounts(volumes).list(measure);
  }

  @Override
  public Set<String> pluginsInUse() {
    return new NodeDiagnostics(volumes.runtime()).idsOf(CatalogDiagnostics.driversNamed(volumes));
  }

  @Override
  public Map<String, String> bundle(Map<String, String> more) {
    Bundle bundle = new NodeDiagnostics(volumes.runtime()).startBundle(more);
    CatalogDiagnostics.addTo(bundle, volumes.catalog());
    return bundle.files();
  }

  private List<Problem> strayHolds() {
    Davit runtime = volumes.runtime();
    Map<Path, String> strays;
    try {
      strays = new CopyHolds(runtime.home()).apartFrom(this::holdKeys);
    } catch (StorageException e) {
      return List.of(
          Problem.of(
              Problem.Kind.OTHER, "", "the holds of copies cannot be checked: " + e.getMessage()));
    }
    // A controller, or an application with intents of its own, keeps them where this cannot look.
    return strays.entrySet().stream()
        .map(
            hold ->
                Problem.of(
                    Problem.Kind.STRAY_HOLD,
                    hold.getKey().toString(),
                    "%s, of which this home has no record; unless a controller or an application is still copying it, run: rm %s"
                        .formatted(hold.getValue(), hold.getKey())))
        .toList();
  }

  private List<String> holdKeys() {
    List<String> keys = new ArrayList<>(CopyProblems.holdKeys(volumes));
    keys.addAll(DavitRuntime.copiesOf(volumes.runtime()).holdKeys());
    return keys;
  }
}
