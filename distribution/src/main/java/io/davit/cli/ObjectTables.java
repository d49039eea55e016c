package io.davit.cli;

import io.davit.api.AccessMode;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClassInfo;
import io.davit.core.claims.ObjectInfo;
import io.davit.core.claims.SnapshotClassInfo;
import io.davit.core.claims.SnapshotInfo;
import io.davit.core.claims.VolumeInfo;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** The columns that {@code get} shows for each kind. */
final class ObjectTables {
  private ObjectTables() {}

  /** Takes objects that are all of the given kind. */
  static Table of(
      Kind kind, Stream<? extends ObjectInfo> objects, boolean allNamespaces, ClaimUsage usage) {
    int first = allNamespaces && kind.isNamespaced() ? 0 : 1;
    Table table = new Table(row(first, "NAMESPACE", "NAME", headings(kind)));
    objects.forEach(
        object ->
            table.add(
                row(
                    first,
                    object.namespace().orElse(""),
                    object.name(),
                    cells(kind, object, usage))));
    return table;
  }

  private static List<String> row(int first, String namespace, String name, List<String> rest) {
    return Stream.concat(Stream.of(namespace, name), rest.stream()).skip(first).toList();
  }

  private static List<String> headings(Kind kind) {
    return switch (kind) {
      case CLAIM -> List.of("STATUS", "VOLUME", "CAPACITY", "ACCESS", "CLASS", "USED");
      case VOLUME -> List.of("STATUS", "CLAIM", "CAPACITY", "ACCESS", "CLASS", "RECLAIM", "OWNED");
      case CLASS -> List.of("PROVISIONER", "RECLAIM", "EXPANDABLE", "DEFAULT");
      case SNAPSHOT -> List.of("STATUS", "CLAIM", "SIZE", "CLASS", "TAKEN");
      case SNAPSHOTCLASS -> List.of("DRIVER", "DELETION", "DEFAULT");
      case SECRET -> List.of("KEYS");
      case ENDPOINTS -> List.of("ADDRESSES");
    };
  }

  private static List<String> cells(Kind kind, ObjectInfo object, ClaimUsage usage) {
    return switch (kind) {
      case CLAIM -> claim((ClaimInfo) object, usage);
      case VOLUME -> volume((VolumeInfo) object);
      case CLASS -> storageClass((ClassInfo) object);
      case SNAPSHOT -> snapshot((SnapshotInfo) object);
      case SNAPSHOTCLASS -> snapshotClass((SnapshotClassInfo) object);
      case SECRET -> List.of(String.join(",", keys(object)));
      case ENDPOINTS -> List.of(String.join(",", addresses(object)));
    };
  }

  private static List<String> claim(ClaimInfo claim, ClaimUsage usage) {
    return List.of(
        status(claim),
        claim.volumeName().orElse(""),
        claim.size().orElse(""),
        modes(claim.accessModes()),
        claim.className().orElse(""),
        usage.cell(claim));
  }

  static String status(ClaimInfo claim) {
    return claim.isBeingDeleted() ? "Terminating" : capitalized(claim.phase());
  }

  private static List<String> volume(VolumeInfo volume) {
    return List.of(
        volume.isBeingDeleted() && volume.phase() != VolumeInfo.Phase.FAILED
            ? "Terminating"
            : capitalized(volume.phase()),
        volume.claim().map(ObjectRef::toString).orElse(""),
        Sizes.format(volume.sizeBytes()),
        modes(volume.accessModes()),
        volume.className().orElse(""),
        capitalized(volume.reclaimPolicy()),
        yesOrNo(volume.isOwned()));
  }

  private static List<String> storageClass(ClassInfo storageClass) {
    return List.of(
        storageClass.provisioner(),
        capitalized(storageClass.reclaimPolicy()),
        yesOrNo(storageClass.allowsExpansion()),
        yesOrNo(storageClass.isDefault()));
  }

  private static List<String> snapshot(SnapshotInfo snapshot) {
    Optional<String> takenAt = snapshot.takenAt().map(Instant::toString);
    // A cluster's driver may give the time long before the snapshot can be used.
    boolean ready = Json.parse(snapshot.manifest()).at("/status/readyToUse").asBoolean();
    String progress = ready ? "Ready" : "Pending";
    return List.of(
        snapshot.isBeingDeleted() ? "Terminating" : progress,
        snapshot.claim().map(ObjectRef::name).orElse(""),
        takenAt.isPresent() ? Sizes.format(snapshot.sizeBytes()) : "",
        snapshot.className().orElse(""),
        takenAt.or(snapshot::lastFailure).orElse(""));
  }

  private static List<String> snapshotClass(SnapshotClassInfo snapshotClass) {
    return List.of(
        snapshotClass.driver(),
        capitalized(snapshotClass.deletionPolicy()),
        yesOrNo(snapshotClass.isDefault()));
  }

  private static List<String> keys(ObjectInfo secret) {
    return Json.parse(secret.manifest())
        .path("data")
        .propertyStream()
        .map(Map.Entry::getKey)
        .sorted()
        .toList();
  }

  private static List<String> addresses(ObjectInfo endpoints) {
    return Json.parse(endpoints.manifest()).path("subsets").findValuesAsText("ip");
  }

  private static String modes(Set<AccessMode> modes) {
    StringJoiner text = new StringJoiner(",");
    for (AccessMode mode : modes) {
      text.add(
          switch (mode) {
            case READ_WRITE_ONCE -> "RWO";
            case READ_ONLY_MANY -> "ROX";
            case READ_WRITE_MANY -> "RWX";
            case READ_WRITE_ONCE_POD -> "RWOP";
          });
    }
    return text.toString();
  }

  /** Spells a constant as Kubernetes does. */
  private static String capitalized(Enum<?> constant) {
    String name = constant.name();
    return name.substring(0, 1).concat(name.substring(1).toLowerCase(Locale.ROOT));
  }

  private static String yesOrNo(boolean value) {
    return value ? "yes" : "no";
  }
}
