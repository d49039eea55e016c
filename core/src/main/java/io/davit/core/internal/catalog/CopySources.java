package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.objects.VolumeSpecs;
import io.davit.core.internal.overrides.ClassNeeds;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds what a copy is made from, and which unfinished copies still read a source. A copy checks
 * its source in the transaction that writes its intent, and a delete looks for copies in the one
 * that marks the source. So one of the two always sees the other.
 */
record CopySources(CatalogVolumes volumes) {
  /** Returns the volume of a claim that is to be copied, or fails with why it cannot be. */
  Volume volumeOf(ObjectRef claim) {
    ClaimBinder binder = new ClaimBinder(volumes);
    return volumes.read(binder.volumeOf(binder.bound(claim)));
  }

  /** Returns a snapshot that can be restored, or fails with why it cannot. */
  StoredSnapshot ready(ObjectRef ref) {
    Key key = Key.snapshot(ref);
    SnapshotObject object = catalog().snapshot(ref).orElseThrow(() -> CatalogVolumes.missing(key));
    if (object.isBeingDeleted()) {
      throw beingDeleted(key);
    }
    return catalog()
        .snapshots()
        .find(ref)
        .filter(row -> row.taken().isPresent())
        .orElseThrow(
            () ->
                ErrorKind.NOT_FOUND.error(
                    "%s is not taken yet%s",
                    key, object.lastFailure().map(why -> ": " + why).orElse("")));
  }

  /** Returns the class of a claim, or that of a snapshot's source. */
  Optional<String> classOf(Key source) {
    return source.kind() == Kind.SNAPSHOT
        ? catalog()
            .snapshots()
            .find(source.ref())
            .flatMap(StoredSnapshot::request)
            .flatMap(VolumeSpec::className)
        : catalog()
            .claim(source.ref())
            .map(claim -> MoveMark.classOf(catalog(), claim))
            .filter(name -> !name.isEmpty());
  }

  /** Adds a claim's data source to its request. */
  VolumeSpec withSource(VolumeSpec request, Key source) {
    VolumeSpec.Builder copy = request.toBuilder();
    return source.kind() == Kind.SNAPSHOT
        ? copy.fromSnapshot(ready(source.ref()).named().orElseThrow()).build()
        : copy.fromVolume(volumeOf(source.ref())).build();
  }

  /**
   * Replaces a request's source by the catalog's record of it. A caller that repeats its request
   * may know no more than the handle. What is not found is left for {@link #confirm} to refuse.
   */
  VolumeSpec asRecorded(VolumeSpec request) {
    VolumeSpec.Builder copy = request.toBuilder();
    request.sourceVolume().flatMap(this::recordOf).ifPresent(copy::fromVolume);
    request
        .sourceSnapshot()
        .flatMap(this::rowOf)
        .flatMap(StoredSnapshot::named)
        .ifPresent(copy::fromSnapshot);
    return copy.build();
  }

  /** Asks for a volume with a snapshot's content that is like its source, and has no claim. */
  VolumeSpec temporary(StoredSnapshot stored, String volumeName) {
    ObjectNode like =
        stored
            .request()
            .map(VolumeSpecs::write)
            .orElseThrow(
                () ->
                    ErrorKind.UNSUPPORTED.error(
                        "the source of snapshot %s was not provisioned here: create a claim of its class with --from-snapshot, and use that",
                        stored.ref()));
    like.put("name", volumeName)
        .remove(List.of("claimUid", "groupId", "limitBytes", "sourceVolume", "sourceSnapshot"));
    Snapshot snapshot = stored.named().orElseThrow();
    return ClassNeeds.following(VolumeSpecs.read(like), snapshot.source(), volumes.runtime())
        .toBuilder()
        .sizeBytes(snapshot.sizeBytes())
        .mountOptions(snapshot.source().mountOptions())
        .fromSnapshot(snapshot)
        .build();
  }

  /** Fails if the source of a request is not in the catalog, or is going. */
  void confirm(VolumeSpec request) {
    request.sourceVolume().ifPresent(this::confirm);
    request.sourceSnapshot().ifPresent(this::confirm);
  }

  void confirm(Volume source) {
    Key key = Key.volume(source.name());
    VolumeObject stored =
        catalog()
            .volume(source.name())
            .filter(volume -> volume.driver().isEmpty() || volume.handle().equals(source.handle()))
            .orElseThrow(() -> CatalogVolumes.missing(key));
    boolean claimIsGoing =
        stored.is(Phase.BOUND)
            && stored
                .claim()
                .flatMap(catalog()::claim)
                .filter(ClaimObject::isBeingDeleted)
                .isPresent();
    if (stored.isBeingDeleted() || claimIsGoing) {
      throw beingDeleted(key);
    }
  }

  /** Returns the unfinished snapshots and clones of a volume. */
  List<String> readersOf(String volumeName) {
    Stream<String> snapshots =
        catalog().snapshots().ofVolume(volumeName).stream()
            .filter(row -> row.taken().isEmpty())
            .filter(row -> !new CatalogSnapshotIntent(volumes, row).isAbandoning())
            .map(row -> "unfinished " + Key.snapshot(row.ref()));
    return Stream.concat(snapshots, unfinished("$.sourceVolume.name", volumeName)).toList();
  }

  /** Returns the unfinished restores of a snapshot. */
  List<String> readersOf(Snapshot snapshot) {
    return unfinished("$.sourceSnapshot.handle", snapshot.handle()).toList();
  }

  /** Returns the driver name of the plugin that takes a volume's snapshots. */
  String pluginOf(Volume source) {
    return volumes.runtime().plugin(Provisioners.provisionerOf(source)).info().driverName();
  }

  private void confirm(Snapshot source) {
    StoredSnapshot row =
        rowOf(source)
            .orElseThrow(() -> ErrorKind.NOT_FOUND.error("there is no snapshot %s", source.name()));
    ready(row.ref());
  }

  private Optional<StoredSnapshot> rowOf(Snapshot source) {
    return catalog().snapshots().byHandle(pluginOf(source.source()), source.handle()).stream()
        .findFirst();
  }

  /** The name goes first, since two volumes may have one handle. */
  private Optional<Volume> recordOf(Volume source) {
    return volumes
        .find(source.name())
        .filter(named -> named.handle().equals(source.handle()))
        .or(() -> volumes.find(pluginOf(source), source.handle()));
  }

  private Stream<String> unfinished(String field, String value) {
    return catalog().intents.with(field, value).stream()
        .filter(request -> !new CatalogIntent(volumes, request).isAbandoning())
        .map(
            request ->
                "unfinished "
                    + Key.volume(request.name())
                    + request.claim().map(claim -> " of " + Key.claim(claim)).orElse(""));
  }

  static StorageException beingDeleted(Key source) {
    return ErrorKind.NOT_FOUND.error("%s is being deleted, so it cannot be copied", source);
  }

  private Catalog catalog() {
    return volumes.catalog();
  }
}
