package io.davit.core.internal.catalog;

import io.davit.core.PluginStatus;
import io.davit.core.Problem;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.lifecycle.HomeIntent;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The catalog's unfinished snapshots and copies, each with what to do. One that is running looks
 * like one that was cut short, so each remedy is safe for both.
 */
public final class CopyProblems {
  private CopyProblems() {}

  /** Returns the keys of the {@link CopyHolds holds} that the catalog's intents may have placed. */
  public static List<String> holdKeys(CatalogVolumes volumes) {
    Catalog catalog = volumes.catalog();
    return Stream.of(
            new Transfers(volumes, notice -> {}).fills().values().stream(),
            catalog.moves.all().stream()
                .flatMap(move -> Stream.of(move.oldVolume(), move.newVolume()))
                .map(name -> VolumeGate.ofMove(volumes, name).key()),
            catalog.snapshots().unfinished().stream().map(row -> CopyHolds.snapshotKey(row.key())),
            catalog.unfinished().stream()
                .map(request -> CopyHolds.volumeKey(pluginId(volumes, request), request.name())))
        .flatMap(keys -> keys)
        .toList();
  }

  /** Describes the copies between back ends that have no claim yet. */
  public static List<Problem> ofFills(CatalogVolumes volumes) {
    return new Transfers(volumes, notice -> {})
        .fills().keySet().stream()
            .sorted()
            .map(
                name ->
                    Problem.of(
                        Problem.Kind.UNFINISHED_COPY,
                        name,
                        "%s is being filled for a new claim; if that was cut short, repeat davit create. Any mount or delete clears it away"
                            .formatted(Key.volume(name))))
            .toList();
  }

  static List<Problem> ofSnapshots(Catalog catalog) {
    return catalog.snapshots().all().stream()
        .flatMap(row -> catalog.snapshot(row.ref()).flatMap(object -> of(row, object)).stream())
        .toList();
  }

  /** Describes an intent, if it is that of a restore or a clone that is still wanted. */
  static Optional<Problem> unfinished(Catalog catalog, VolumeSpec request) {
    Optional<ClaimObject> claim =
        request
            .claim()
            .flatMap(catalog::claim)
            .filter(one -> request.claimUid().equals(Optional.of(one.uid())));
    return request
        .sourceSnapshot()
        .map(snapshot -> "snapshot " + snapshot.name())
        .or(() -> request.sourceVolume().map(volume -> "volume " + volume.name()))
        .filter(source -> !HomeIntent.isAbandoning(catalog.intents.choices(request.name())))
        .map(
            source ->
                Problem.of(
                    Problem.Kind.UNFINISHED_COPY,
                    request.name(),
                    "%s is being copied from %s; if that was cut short, %s"
                        .formatted(
                            claim
                                .map(one -> Key.claim(one.ref()))
                                .orElse(Key.volume(request.name())),
                            source,
                            remedy(request, claim))));
  }

  /** Describes a volume whose delete is put off, if it still has snapshots. */
  static Optional<Problem> waitingDelete(Catalog catalog, VolumeObject volume) {
    if (!Statuses.waitsForSnapshots(volume)) {
      return Optional.empty();
    }
    List<String> snapshots =
        catalog.snapshots().ofVolume(volume.name()).stream()
            .map(row -> "davit delete " + Key.snapshot(row.ref()))
            .toList();
    return snapshots.isEmpty()
        ? Optional.empty()
        : Optional.of(
            Problem.of(
                Problem.Kind.WAITING_DELETE,
                volume.name(),
                "deletion of %s waits for its snapshots, which would go with it; once they are not needed, run: %s"
                    .formatted(Key.volume(volume.name()), String.join("; ", snapshots))));
  }

  private static Optional<Problem> of(StoredSnapshot row, SnapshotObject object) {
    Key key = Key.snapshot(row.ref());
    if (object.isBeingDeleted()) {
      return Optional.of(CatalogDiagnostics.unfinishedDelete(key));
    }
    if (row.taken().isPresent()) {
      return Optional.empty();
    }
    String goOn =
        object
            .claim()
            .map(claim -> "run: davit snapshot " + claim + " " + row.ref().name())
            .orElse("its CSI client must ask for " + row.name() + " again");
    return Optional.of(
        Problem.of(
            Problem.Kind.UNFINISHED_SNAPSHOT,
            key.fullName(),
            "%1$s is unfinished; if it was cut short, %2$s; or give it up with: davit delete %1$s"
                .formatted(key, goOn)));
  }

  private static String remedy(VolumeSpec request, Optional<ClaimObject> claim) {
    String giveUp = "; or give it up with: davit delete ";
    if (claim.isEmpty()) {
      return "its CSI client must ask for it again" + giveUp + Key.volume(request.name());
    }
    if (claim.get().provisionedName().equals(request.name())) {
      return "create or apply it again" + giveUp + Key.claim(claim.get().ref());
    }
    return "run: davit restore %s %s%s%s"
        .formatted(
            claim.get().ref(),
            request.sourceSnapshot().orElseThrow().name(),
            giveUp,
            Key.volume(request.name()));
  }

  private static String pluginId(CatalogVolumes volumes, VolumeSpec request) {
    return volumes
        .runtime()
        .findPlugin(request.provisioner())
        .map(PluginStatus::id)
        .orElse(request.provisioner());
  }
}
