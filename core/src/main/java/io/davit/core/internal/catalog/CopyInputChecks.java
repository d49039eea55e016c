package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.manifests.Manifest;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.SnapshotClassObject;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.volumes.StandardKeys;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks the snapshots and copies of some input. A source that the same input has yet to make is
 * checked through a stand-in. One that is nowhere to be found is no fault: its copy waits.
 */
final class CopyInputChecks {
  private final Davit runtime;
  private final Optional<Catalog> catalog;
  private final Map<Key, ObjectNode> input = new HashMap<>();
  private final Map<String, ClassObject> classes;

  /** Takes the classes that will be stored, by name. */
  CopyInputChecks(
      List<Manifest> manifests,
      Davit runtime,
      Optional<Catalog> catalog,
      Map<String, ClassObject> classes) {
    this.runtime = runtime;
    this.catalog = catalog;
    this.classes = classes;
    manifests.forEach(manifest -> input.put(manifest.key(), manifest.json()));
  }

  void checkClass(SnapshotClassObject snapshotClass) {
    runtime.plugin(snapshotClass.driver());
    snapshotClass.checkParameters();
  }

  void checkSnapshot(SnapshotObject snapshot) {
    if (row(snapshot.ref()).isPresent()) {
      return;
    }
    ObjectRef claim =
        snapshot
            .claim()
            .orElseThrow(
                () ->
                    ErrorKind.UNSUPPORTED.error(
                        "spec.source.volumeSnapshotContentName: only a cluster has VolumeSnapshotContents; name a claim in persistentVolumeClaimName"));
    refuseIfGoing(Key.claim(claim));
    volumeOf(claim)
        .ifPresent(
            source -> {
              runtime.snapshots().validate(source);
              snapshot
                  .className()
                  .flatMap(name -> find(Key.snapshotClass(name)))
                  .map(json -> List.of(new SnapshotClassObject(json)))
                  .ifPresent(named -> new SnapshotClasses(runtime, named).of(snapshot, source));
            });
  }

  /** Checks a claim that has a data source, unless it has been given its copy. */
  void checkClaim(ClaimObject claim, Optional<ClassObject> storageClass) {
    if (stored(claim.ref()).isPresent()) {
      return;
    }
    Key source = claim.dataSource().orElseThrow();
    if (claim.volumeName().isPresent() || claim.hasSelector()) {
      throw ErrorKind.INVALID.error(
          "spec.%s asks for a volume that exists, and its data source for a new copy; remove one",
          claim.hasSelector() ? "selector" : "volumeName");
    }
    refuseCircle(claim.ref());
    refuseIfGoing(source);
    storageClass.ifPresent(
        chosen -> {
          VolumeSpec.Builder request = claim.withoutDataSource().toSpec(chosen).toBuilder();
          if (source.kind() == Kind.SNAPSHOT) {
            snapshotOf(source.ref()).ifPresent(request::fromSnapshot);
          } else {
            volumeOf(source.ref()).ifPresent(request::fromVolume);
          }
          runtime.validate(request.build());
        });
  }

  /** Returns what an object is copied from. */
  private static Optional<Key> sourceOf(Key key, JsonNode object) {
    return key.kind() == Kind.SNAPSHOT
        ? new SnapshotObject(object).claim().map(Key::claim)
        : new ClaimObject(object).dataSource();
  }

  private void refuseCircle(ObjectRef claim) {
    Set<Key> seen = new LinkedHashSet<>();
    Optional<Key> next = Optional.of(Key.claim(claim));
    while (next.isPresent() && seen.add(next.get())) {
      Key key = next.get();
      boolean made =
          key.kind() == Kind.SNAPSHOT ? row(key.ref()).isPresent() : stored(key.ref()).isPresent();
      next = find(key).filter(json -> !made).flatMap(json -> sourceOf(key, json));
    }
    if (next.equals(Optional.of(Key.claim(claim)))) {
      throw ErrorKind.INVALID.error(
          "it would be a copy of itself: %s",
          Stream.concat(seen.stream(), next.stream())
              .map(Key::toString)
              .collect(Collectors.joining(" from ")));
    }
  }

  private void refuseIfGoing(Key source) {
    if (catalog
        .flatMap(stored -> stored.find(source))
        .filter(json -> json.path("metadata").has("deletionTimestamp"))
        .isPresent()) {
      throw CopySources.beingDeleted(source);
    }
  }

  private Optional<Snapshot> snapshotOf(ObjectRef ref) {
    Optional<StoredSnapshot> row = row(ref);
    return row.flatMap(StoredSnapshot::named)
        .or(
            () ->
                row.map(StoredSnapshot::source)
                    .or(
                        () ->
                            find(Key.snapshot(ref))
                                .flatMap(json -> new SnapshotObject(json).claim())
                                .flatMap(this::volumeOf))
                    .map(
                        source ->
                            Snapshot.builder("snapshot to come", source, Instant.EPOCH)
                                .name(ref.toString())
                                .build()));
  }

  /** Returns a claim's volume as it will be once the input is applied, under the claim's name. */
  private Optional<Volume> volumeOf(ObjectRef ref) {
    return find(Key.claim(ref))
        .map(json -> ClaimBinder.withDefaultClass(json.deepCopy(), classes.values()))
        .flatMap(
            claim ->
                stored(ref)
                    .map(volume -> PersistentVolumes.read(volume.json(), runtime))
                    .or(() -> toCome(claim))
                    .map(
                        volume ->
                            volume.toBuilder()
                                .name("of " + Key.claim(ref))
                                .sizeBytes(Math.max(volume.sizeBytes(), claim.requestBytes()))
                                .build()));
  }

  private Optional<Volume> toCome(ClaimObject claim) {
    return Optional.ofNullable(classes.get(claim.className()))
        .filter(each -> each.provisions() && claim.volumeName().isEmpty() && !claim.hasSelector())
        .map(
            each ->
                Volume.builder(each.provisioner())
                    .handle("volume to come")
                    .volumeMode(claim.volumeMode())
                    .fsType(StandardKeys.of(each.parameters()).fsType().orElse(""))
                    .build());
  }

  private Optional<VolumeObject> stored(ObjectRef claim) {
    return catalog.flatMap(
        each ->
            each.claim(claim)
                .filter(found -> found.is(Phase.BOUND))
                .flatMap(ClaimObject::volumeName)
                .flatMap(each::volume));
  }

  private Optional<StoredSnapshot> row(ObjectRef ref) {
    return catalog.flatMap(each -> each.snapshots().find(ref));
  }

  private Optional<ObjectNode> find(Key key) {
    return Optional.ofNullable(input.get(key)).or(() -> catalog.flatMap(each -> each.find(key)));
  }
}
