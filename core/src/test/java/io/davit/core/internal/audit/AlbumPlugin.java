package io.davit.core.internal.audit;

import io.davit.api.CloneRequest;
import io.davit.api.Cloner;
import io.davit.api.ErrorKind;
import io.davit.api.FindSnapshotRequest;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Lister;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.RestoreRequest;
import io.davit.api.Restorer;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotLister;
import io.davit.api.SnapshotRequest;
import io.davit.api.Snapshotter;
import io.davit.api.StoragePlugin;
import io.davit.api.TakeSnapshotRequest;
import io.davit.api.VolumeRequest;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import jakarta.inject.Inject;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A back end in memory that lists its volumes and snapshots. */
public final class AlbumPlugin
    implements StoragePlugin, Provisioner, Lister, Snapshotter, Restorer, Cloner, SnapshotLister {
  /** The back end, which outlasts runtimes. */
  public static final class Album {
    final Set<String> volumes = ConcurrentHashMap.newKeySet();

    /** Whether each snapshot is whole, by its name. */
    public final Map<String, Boolean> snapshots = new ConcurrentHashMap<>();

    /** While set, a copy gets halfway and then loses its server. */
    volatile boolean stalls;

    /** While set, a volume that has snapshots cannot be deleted. */
    volatile boolean keepsSources;

    volatile Runnable beforeSnapshotQuestion = () -> {};
    private final Map<String, String> sources = new ConcurrentHashMap<>();

    public DavitBuilder install(DavitBuilder builder) {
      return GuiceModules.install(
          builder.plugin(AlbumPlugin.class), binder -> binder.bind(Album.class).toInstance(this));
    }
  }

  private final Album album;

  @Inject
  AlbumPlugin(Album album) {
    this.album = album;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("album").build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    album.volumes.add(request.name());
    return ProvisionResult.builder("v1:" + request.name(), request.sizeBytes()).build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    album.volumes.remove(request.name());
  }

  @Override
  public void delete(VolumeRequest request) {
    if (album.keepsSources && album.sources.containsValue(request.volume().name())) {
      throw ErrorKind.IN_USE.error("it has snapshots, which would go with it");
    }
    album.volumes.remove(request.volume().name());
  }

  @Override
  public List<ListedVolume> list(ListRequest request) {
    return album.volumes.stream().map(name -> ListedVolume.of("v1:" + name, name)).toList();
  }

  @Override
  public boolean exists(VolumeRequest request) {
    return album.volumes.contains(request.volume().name());
  }

  @Override
  public Snapshot takeSnapshot(TakeSnapshotRequest request) {
    request.excludeWriters();
    album.sources.put(request.name(), request.volume().name());
    album.snapshots.put(request.name(), !album.stalls);
    stallIfAsked();
    return Snapshot.builder("s1:" + request.name(), request.volume(), Instant.EPOCH).build();
  }

  @Override
  public void abandonSnapshot(TakeSnapshotRequest request) {
    album.snapshots.remove(request.name());
    album.sources.remove(request.name());
  }

  @Override
  public void deleteSnapshot(SnapshotRequest request) {
    album.snapshots.remove(nameOf(request));
    album.sources.remove(nameOf(request));
    stallIfAsked();
  }

  @Override
  public ProvisionResult restore(RestoreRequest request) {
    stallIfAsked();
    return provision(request);
  }

  @Override
  public ProvisionResult cloneVolume(CloneRequest request) {
    request.source().excludeWriters();
    stallIfAsked();
    return provision(request);
  }

  @Override
  public List<ListedVolume> listSnapshots(ListRequest request) {
    album.beforeSnapshotQuestion.run();
    return album.snapshots.entrySet().stream()
        .map(
            one -> {
              ListedVolume listed = ListedVolume.of("s1:" + one.getKey(), one.getKey());
              return one.getValue() ? listed : listed.withDamage("half of it is there");
            })
        .toList();
  }

  @Override
  public boolean snapshotExists(SnapshotRequest request) {
    album.beforeSnapshotQuestion.run();
    return album.snapshots.getOrDefault(nameOf(request), false);
  }

  @Override
  public Optional<Snapshot> findSnapshot(FindSnapshotRequest request) {
    return Optional.empty();
  }

  private void stallIfAsked() {
    if (album.stalls) {
      throw ErrorKind.UNAVAILABLE.error("the server went away");
    }
  }

  private static String nameOf(SnapshotRequest request) {
    return request.snapshot().handle().substring("s1:".length());
  }
}
