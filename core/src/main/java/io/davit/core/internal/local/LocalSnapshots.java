package io.davit.core.internal.local;

import io.davit.api.ErrorKind;
import io.davit.api.FindSnapshotRequest;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotLister;
import io.davit.api.SnapshotRequest;
import io.davit.api.Snapshotter;
import io.davit.api.TakeSnapshotRequest;
import io.davit.api.Volume;
import io.davit.core.internal.local.LocalVolume.Role;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Snapshots: whole copies that lie beside the volumes, and need nothing of their sources. */
record LocalSnapshots(
    LocalStores stores, LocalCopier copier, LocalRemoval removal, StoreIdentities identities)
    implements Snapshotter, SnapshotLister {
  @Inject
  LocalSnapshots {}

  @Override
  public Snapshot takeSnapshot(TakeSnapshotRequest request) {
    LocalVolume source = stores.volume(request.volume());
    LocalVolume snapshot = named(request);
    LocalFacts facts;
    if (snapshot.facts().isPresent()) {
      facts = snapshot.requireFacts();
      if (!facts.isCopyOf(source)) {
        throw ErrorKind.ALREADY_EXISTS.error("snapshot %s is of another volume", request.name());
      }
      copier.discard(request, snapshot);
    } else {
      LocalCopier.Job job =
          new LocalCopier.Job(
              request, request::recall, request::remember, source, Optional.of(request), snapshot);
      facts = copier.copy(job, request.name(), source.requireFacts().sizeBytes());
    }
    stores.seen(snapshot.store());
    return describe(snapshot, facts, request.volume());
  }

  @Override
  public void abandonSnapshot(TakeSnapshotRequest request) {
    LocalVolume snapshot = named(request);
    copier.discard(request, snapshot);
    // A copy arrives with its record, so a folder that has none was here before.
    boolean ours =
        snapshot.facts().flatMap(LocalFacts::origin).stream()
            .anyMatch(origin -> origin.handle().equals(request.volume().handle()));
    if (ours || snapshot.isBeingDeleted()) {
      removal.remove(snapshot);
    }
  }

  @Override
  public void deleteSnapshot(SnapshotRequest request) {
    LocalVolume snapshot = of(request);
    copier.discard(request, snapshot);
    removal.delete(snapshot, request.snapshot().source());
  }

  @Override
  public List<ListedVolume> listSnapshots(ListRequest request) {
    return stores.all(request.parameters(), Role.SNAPSHOT).stream()
        .map(LocalVolume::listed)
        .toList();
  }

  @Override
  public boolean snapshotExists(SnapshotRequest request) {
    return find(request.snapshot()).filter(LocalSnapshots::isWhole).isPresent();
  }

  @Override
  public Optional<Snapshot> findSnapshot(FindSnapshotRequest request) {
    return stores
        .snapshot(request.handle(), request.parameters())
        .filter(LocalSnapshots::isWhole)
        .map(
            snapshot -> {
              LocalFacts facts = snapshot.requireFacts();
              LocalFacts.Origin origin = originOf(snapshot, facts);
              Volume.Builder source =
                  Volume.builder(LocalPlugin.DRIVER)
                      .handle(origin.handle())
                      .name(origin.name())
                      .sizeBytes(facts.sizeBytes())
                      .volumeMode(facts.volumeMode());
              facts.fsType().ifPresent(source::fsType);
              source.attributes(snapshot.store().attributes());
              identities
                  .of(snapshot.store())
                  .ifPresent(id -> source.annotation(StoreIdentities.ANNOTATION, id));
              return describe(snapshot, facts, source.build());
            });
  }

  LocalVolume of(SnapshotRequest request) {
    String handle = request.snapshot().handle();
    return find(request.snapshot())
        .orElseThrow(
            () -> ErrorKind.INVALID.error("\"%s\" is not the handle of a local snapshot", handle));
  }

  private Optional<LocalVolume> find(Snapshot snapshot) {
    return stores.snapshot(snapshot.handle(), snapshot.source());
  }

  private LocalVolume named(TakeSnapshotRequest request) {
    Optional<Path> path = stores.described(request.volume()).store().path();
    return stores.named(path, Role.SNAPSHOT, request.name());
  }

  private static boolean isWhole(LocalVolume snapshot) {
    return snapshot.damage().isEmpty();
  }

  private static Snapshot describe(LocalVolume snapshot, LocalFacts facts, Volume source) {
    return Snapshot.builder(snapshot.handle(), source, originOf(snapshot, facts).takenAt())
        .name(facts.name())
        .sizeBytes(facts.sizeBytes())
        .build();
  }

  private static LocalFacts.Origin originOf(LocalVolume snapshot, LocalFacts facts) {
    return facts.origin().orElseThrow(() -> LocalFacts.damaged(snapshot.factsFile()));
  }
}
