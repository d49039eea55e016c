package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.core.Problem;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.internal.moving.OpenMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Explanation;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.NodeFacts;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.volumes.RoomOnOffer;
import java.util.ArrayList;
import java.util.List;

/** What the catalog can tell about claims that are stuck and work that was cut short. */
public final class CatalogDiagnostics {
  private CatalogDiagnostics() {}

  public static ClaimExplanation explain(CatalogVolumes volumes, ObjectRef ref) {
    Catalog catalog = volumes.catalog();
    ObjectNode object =
        catalog.find(Key.claim(ref)).orElseThrow(() -> CatalogVolumes.missing(Key.claim(ref)));
    ClaimObject claim = new ClaimObject(object);
    // No volume that exists holds what a copy asks for.
    boolean mayMatch = claim.is(Phase.PENDING) && !claim.hasDataSource();
    return Explanation.inCatalog(
        claim,
        catalog.classes(),
        mayMatch ? catalog.volumes() : List.of(),
        NodeFacts.named(volumes.runtime().nodeName()),
        Statuses.lastFailure(claim),
        new CatalogLineage(volumes, claim),
        request -> check(volumes, request));
  }

  private static void check(CatalogVolumes volumes, VolumeSpec request) {
    volumes.runtime().validate(request);
    // An unfinished volume may hold its room already.
    if (volumes.catalog().intents.find(request.name()).isEmpty()) {
      RoomOnOffer.requireFor(request, volumes.runtime());
    }
  }

  /** Returns damage, and each piece of unfinished work with the command that finishes it. */
  public static List<Problem> problems(Catalog catalog) {
    List<Problem> problems = new ArrayList<>();
    catalog.database.query(row -> row.getString(1), "PRAGMA quick_check(1)").stream()
        .filter(verdict -> !verdict.equals("ok"))
        .forEach(verdict -> problems.add(damage(verdict)));
    for (VolumeSpec request : catalog.unfinished()) {
      if (catalog.moves.keeping(request.name()).isEmpty()) {
        problems.add(
            CopyProblems.unfinished(catalog, request)
                .orElseGet(() -> unfinishedProvision(catalog, request)));
      }
    }
    for (OpenMove move : catalog.openMoves()) {
      problems.add(Problem.of(Problem.Kind.OPEN_MOVE, move.claim().toString(), move.describe()));
    }
    problems.addAll(CopyProblems.ofSnapshots(catalog));
    for (ObjectNode object : catalog.list(Kind.CLAIM)) {
      ClaimObject claim = new ClaimObject(object);
      if (claim.isBeingDeleted()) {
        problems.add(unfinishedDelete(Key.claim(claim.ref())));
      }
      Statuses.growingTo(claim).ifPresent(size -> problems.add(unfinishedGrowth(claim, size)));
    }
    catalog.volumes().stream()
        .filter(
            volume ->
                volume.isBeingDeleted() && !(volume.is(Phase.BOUND) && volume.claim().isPresent()))
        .map(
            volume ->
                CopyProblems.waitingDelete(catalog, volume)
                    .orElseGet(() -> unfinishedDelete(Key.volume(volume.name()))))
        .forEach(problems::add);
    return problems;
  }

  private static Problem damage(String verdict) {
    return Problem.of(
        Problem.Kind.CATALOG_DAMAGED,
        "catalog",
        "the catalog is damaged; " + SqlErrors.RESTORE + ": " + verdict);
  }

  private static Problem unfinishedProvision(Catalog catalog, VolumeSpec request) {
    String remedy =
        request
            .claim()
            .flatMap(catalog::claim)
            .filter(claim -> claim.provisionedName().equals(request.name()))
            .map(claim -> "apply " + Key.claim(claim.ref()) + " again, or delete it")
            .orElse("run: davit delete volume " + request.name());
    return Problem.of(
        Problem.Kind.UNFINISHED_PROVISION,
        request.name(),
        "provisioning of volume %s is unfinished; %s".formatted(request.name(), remedy));
  }

  private static Problem unfinishedGrowth(ClaimObject claim, long sizeBytes) {
    return Problem.of(
        Problem.Kind.UNFINISHED_GROWTH,
        claim.ref().toString(),
        "growth of claim %1$s is unfinished; run: davit expand %1$s %2$s"
            .formatted(claim.ref(), Sizes.format(sizeBytes)));
  }

  static Problem unfinishedDelete(Key key) {
    return Problem.of(
        Problem.Kind.UNFINISHED_DELETE,
        key.fullName(),
        "deletion of %1$s is unfinished; run: davit delete %1$s".formatted(key));
  }
}
