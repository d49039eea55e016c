package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Explanation;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.NodeFacts;
import io.davit.core.internal.objects.Phase;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What the catalog can tell about claims that are stuck and work that was cut short. */
public final class CatalogDiagnostics {
  private CatalogDiagnostics() {}

  public static ClaimExplanation explain(CatalogVolumes volumes, ObjectRef ref) {
    Catalog catalog = volumes.catalog();
    ObjectNode object =
        catalog.find(Key.claim(ref)).orElseThrow(() -> CatalogVolumes.missing(Key.claim(ref)));
    ClaimObject claim = new ClaimObject(object);
    boolean pending = claim.is(Phase.PENDING);
    return Explanation.inCatalog(
        claim,
        catalog.classes(),
        pending ? catalog.volumes() : List.of(),
        NodeFacts.named(volumes.runtime().nodeName()),
        Statuses.lastFailure(claim),
        volumes.runtime());
  }

  /** Returns a sentence on each piece of unfinished work, with the command that finishes it. */
  public static List<String> unfinishedWork(Catalog catalog) {
    List<String> findings = new ArrayList<>();
    catalog.database.query(row -> row.getString(1), "PRAGMA quick_check(1)").stream()
        .filter(verdict -> !verdict.equals("ok"))
        .forEach(
            verdict ->
                findings.add("the catalog is damaged; " + SqlErrors.RESTORE + ": " + verdict));
    for (VolumeSpec request : catalog.unfinished()) {
      Optional<ClaimObject> claim =
          request
              .claim()
              .flatMap(catalog::claim)
              .filter(each -> each.provisionedName().equals(request.name()));
      findings.add(
          "provisioning of volume %s is unfinished; %s"
              .formatted(
                  request.name(),
                  claim
                      .map(each -> "apply " + Key.claim(each.ref()) + " again, or delete it")
                      .orElse("run: davit delete volume " + request.name())));
    }
    for (ObjectNode object : catalog.list(Kind.CLAIM)) {
      ClaimObject claim = new ClaimObject(object);
      if (claim.isBeingDeleted()) {
        findings.add(unfinishedDelete(Key.claim(claim.ref())));
      }
      Statuses.growingTo(claim)
          .map(Sizes::format)
          .ifPresent(
              size ->
                  findings.add(
                      "growth of claim %1$s is unfinished; run: davit expand %1$s %2$s"
                          .formatted(claim.ref(), size)));
    }
    catalog.volumes().stream()
        .filter(
            volume ->
                volume.isBeingDeleted() && !(volume.is(Phase.BOUND) && volume.claim().isPresent()))
        .forEach(volume -> findings.add(unfinishedDelete(Key.volume(volume.name()))));
    return findings;
  }

  private static String unfinishedDelete(Key key) {
    return "deletion of %1$s is unfinished; run: davit delete %1$s".formatted(key);
  }
}
