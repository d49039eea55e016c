package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.core.claims.ReclaimPolicy;
import io.davit.core.claims.StoredObjects;
import io.davit.core.claims.VolumeInfo;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** Asks whoever has typed {@code delete}, if that would destroy data. */
final class DeleteQuestion {
  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask before data is destroyed. A script is never asked.")
  private boolean yes;

  /** Fails unless the data may go. It is looked up only if there is somebody to ask. */
  void ask(DavitCommand davit, Supplier<List<String>> losses) {
    List<String> lost = yes || !Terminal.isAttended() ? List.of() : losses.get();
    if (lost.isEmpty()) {
      return;
    }
    davit.err().println("This destroys the data of:");
    lost.forEach(line -> davit.err().println("  " + line));
    if (!Terminal.confirms("It cannot be undone. Delete?", davit.err())) {
      throw ErrorKind.FAILED.error("nothing was deleted");
    }
  }

  /** Returns what a catalog would lose with these objects. */
  static List<String> losses(
      StoredObjects stored, Kind kind, List<String> names, NamespaceOption namespace) {
    return names.stream()
        .flatMap(
            name ->
                switch (kind) {
                  case CLAIM -> ofClaim(stored, namespace.ref(name)).stream();
                  case VOLUME -> ofVolume(stored, name).stream();
                  case SNAPSHOT -> ofSnapshot(stored, namespace.ref(name)).stream();
                  case CLASS, SNAPSHOTCLASS, SECRET, ENDPOINTS -> Stream.<String>empty();
                })
        .toList();
  }

  private static Optional<String> ofClaim(StoredObjects stored, ObjectRef claim) {
    // In mid-move it has a second volume, and after a failed delete a volume outlives it.
    return stored
        .volumes()
        .list()
        .filter(volume -> volume.claim().equals(Optional.of(claim)) && goesWithItsData(volume))
        .findFirst()
        .map(volume -> "claim %s (%s)".formatted(claim, Sizes.format(volume.sizeBytes())));
  }

  private static Optional<String> ofVolume(StoredObjects stored, String name) {
    return stored
        .volumes()
        .find(name)
        // One that is bound is refused.
        .filter(volume -> volume.phase() != VolumeInfo.Phase.BOUND && goesWithItsData(volume))
        .map(volume -> "volume %s (%s)".formatted(name, Sizes.format(volume.sizeBytes())));
  }

  /** Its class may have changed since it was taken, so that does not tell whether it is kept. */
  private static Optional<String> ofSnapshot(StoredObjects stored, ObjectRef ref) {
    return stored
        .snapshots()
        .find(ref)
        .flatMap(
            snapshot ->
                snapshot
                    .takenAt()
                    .map(
                        time ->
                            "snapshot %s%s"
                                .formatted(
                                    ref,
                                    snapshot.className().isEmpty()
                                        ? ""
                                        : ", unless its class retains it")));
  }

  private static boolean goesWithItsData(VolumeInfo volume) {
    return volume.isOwned() && volume.reclaimPolicy() == ReclaimPolicy.DELETE;
  }
}
