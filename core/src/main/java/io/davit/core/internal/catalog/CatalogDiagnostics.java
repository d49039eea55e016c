package io.davit.core.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.Problem;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.internal.bundle.Bundle;
import io.davit.core.internal.moving.OpenMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Explanation;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.Mismatches;
import io.davit.core.internal.objects.NodeFacts;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.volumes.RoomOnOffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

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
        mayMatch
            ? volumesIn(catalog).filter(one -> Mismatches.isCandidate(claim, one)).toList()
            : List.of(),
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
    catalog.stream(Kind.CLAIM)
        .map(ClaimObject::new)
        .forEach(
            claim -> {
              if (claim.isBeingDeleted()) {
                problems.add(unfinishedDelete(Key.claim(claim.ref())));
              }
              Statuses.growingTo(claim)
                  .ifPresent(size -> problems.add(unfinishedGrowth(claim, size)));
            });
    volumesIn(catalog)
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

  /** Returns the names by which the classes and the volumes call their plugins. */
  public static Stream<String> driversNamed(CatalogVolumes volumes) {
    return Stream.concat(
            volumes.catalog().classes().stream().map(ClassObject::provisioner),
            volumesIn(volumes.catalog())
                .flatMap(
                    volume -> volume.driver().or(() -> inTreeDriver(volumes, volume)).stream()))
        .distinct();
  }

  private static Stream<VolumeObject> volumesIn(Catalog catalog) {
    return catalog.stream(Kind.VOLUME).map(VolumeObject::new);
  }

  private static Optional<String> inTreeDriver(CatalogVolumes volumes, VolumeObject volume) {
    try {
      return Optional.of(volumes.read(volume).driver());
    } catch (StorageException itsPluginIsMissing) {
      return Optional.empty();
    }
  }

  /** Adds the catalog's objects, and has the secrets that it holds masked in every file. */
  public static void addTo(Bundle bundle, Catalog catalog) {
    for (Kind kind : Kind.values()) {
      bundle.addObjects(kind.kubernetesName().toLowerCase(Locale.ROOT), catalog.list(kind));
    }
    for (ObjectNode secret : catalog.list(Kind.SECRET)) {
      JsonNode metadata = secret.path("metadata");
      ObjectRef ref =
          ObjectRef.of(metadata.path("namespace").asText(), metadata.path("name").asText());
      new CatalogStore(catalog)
          .findSecret(ref)
          .ifPresent(
              data ->
                  data.entries()
                      .values()
                      .forEach(value -> bundle.hide(new String(value.revealBytes(), UTF_8))));
    }
    for (ClassObject one : catalog.classes()) {
      Json.textMap(catalog.hidden(Key.storageClass(one.name()))).values().forEach(bundle::hide);
    }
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
