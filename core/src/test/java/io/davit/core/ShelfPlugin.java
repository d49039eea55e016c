package io.davit.core;

import io.davit.api.CloneRequest;
import io.davit.api.Cloner;
import io.davit.api.CopyInProgressException;
import io.davit.api.CopySource;
import io.davit.api.ErrorKind;
import io.davit.api.Mounter;
import io.davit.api.Names;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.RestoreRequest;
import io.davit.api.Restorer;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotRequest;
import io.davit.api.Snapshotter;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.TakeSnapshotRequest;
import io.davit.api.VolumeMode;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import jakarta.inject.Inject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Volumes and snapshots as folders, with copies that a test can slow down or get wrong. */
public final class ShelfPlugin
    implements StoragePlugin, Provisioner, Mounter, Snapshotter, Restorer, Cloner {
  public enum Flaw {
    NONE,
    RESTORES_NOTHING,
    RESTORES_THE_LIVE_SOURCE,
    CLONE_SHARES_ITS_SOURCE,
    COPIES_LOSE_TIMES,
    LOST_SOURCE_GIVES_AN_EMPTY_VOLUME,
    SNAPSHOTS_GO_WITH_THEIR_SOURCE,
    DELETE_SNAPSHOT_DOES_NOTHING,
    DELETE_SNAPSHOT_TAKES_ANY_HANDLE,
    ABANDON_SNAPSHOT_DOES_NOTHING
  }

  /** The back end, which outlasts runtimes. */
  public static final class Shelf {
    /** The size of each volume and snapshot, by handle. */
    public final Map<String, Long> sizes = new ConcurrentHashMap<>();

    /** How many more tries find their copy still running. */
    public final AtomicInteger triesInProgress = new AtomicInteger();

    /** Whether a removal loses its connection halfway. */
    public final AtomicBoolean cutsRemovalsShort = new AtomicBoolean();

    /** The handle of each abandoned copy's source. */
    public final List<String> releasedSources = new CopyOnWriteArrayList<>();

    private final Flaw flaw;

    public Shelf(Flaw flaw) {
      this.flaw = flaw;
    }

    public DavitBuilder install(DavitBuilder builder) {
      return GuiceModules.install(
          builder.plugin(ShelfPlugin.class), binder -> binder.bind(Shelf.class).toInstance(this));
    }
  }

  private static final String SNAPSHOT = "v1:snapshot:";

  private final Host host;
  private final HostFiles files;
  private final Shelf shelf;

  @Inject
  ShelfPlugin(Host host, HostFiles files, Shelf shelf) {
    this.host = host;
    this.files = files;
    this.shelf = shelf;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("shelf")
        .volumeModes(VolumeMode.FILESYSTEM, VolumeMode.BLOCK)
        .parameters(Parameter.secret("key").withHelp("Opens the shelf."))
        .build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    String handle = handle(request);
    files.createDirectories(folder(handle));
    long size = shelf.sizes.computeIfAbsent(handle, unused -> request.sizeBytes());
    return ProvisionResult.builder(handle, size).build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    remove(handle(request));
  }

  @Override
  public void delete(VolumeRequest request) {
    remove(request.volume().handle());
    if (shelf.flaw == Flaw.SNAPSHOTS_GO_WITH_THEIR_SOURCE) {
      shelf.sizes.keySet().stream().filter(each -> each.startsWith(SNAPSHOT)).forEach(this::remove);
    }
  }

  @Override
  public Staged stage(StageRequest request) {
    return Staged.asDirectory(folder(request.volume().handle()));
  }

  @Override
  public Snapshot takeSnapshot(TakeSnapshotRequest request) {
    String handle = SNAPSHOT + request.name();
    copyIdle(request, handle, request.volume().sizeBytes());
    return Snapshot.builder(handle, request.volume(), Instant.EPOCH).build();
  }

  @Override
  public void abandonSnapshot(TakeSnapshotRequest request) {
    if (shelf.flaw != Flaw.ABANDON_SNAPSHOT_DOES_NOTHING) {
      remove(SNAPSHOT + request.name());
    }
  }

  @Override
  public void deleteSnapshot(SnapshotRequest request) {
    String handle = request.snapshot().handle();
    if (!handle.startsWith(SNAPSHOT) && shelf.flaw != Flaw.DELETE_SNAPSHOT_TAKES_ANY_HANDLE) {
      throw ErrorKind.INVALID.error("%s is no snapshot", handle);
    }
    if (shelf.flaw != Flaw.DELETE_SNAPSHOT_DOES_NOTHING) {
      remove(handle);
    }
  }

  @Override
  public ProvisionResult restore(RestoreRequest request) {
    Snapshot snapshot = request.source().snapshot();
    String live = snapshot.source().handle();
    if (shelf.flaw != Flaw.RESTORES_NOTHING) {
      boolean wrong = shelf.flaw == Flaw.RESTORES_THE_LIVE_SOURCE && shelf.sizes.containsKey(live);
      copy(wrong ? live : snapshot.handle(), handle(request), request.sizeBytes());
    }
    return provision(request);
  }

  @Override
  public ProvisionResult cloneVolume(CloneRequest request) {
    if (shelf.flaw == Flaw.CLONE_SHARES_ITS_SOURCE && !shelf.sizes.containsKey(handle(request))) {
      try {
        Files.createSymbolicLink(
            folder(handle(request)), folder(request.source().volume().handle()));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      shelf.sizes.put(handle(request), request.sizeBytes());
    }
    copyIdle(request.source(), handle(request), request.sizeBytes());
    return provision(request);
  }

  @Override
  public void abandonRestore(RestoreRequest request) {
    shelf.releasedSources.add(request.source().snapshot().handle());
  }

  @Override
  public void abandonClone(CloneRequest request) {
    shelf.releasedSources.add(request.source().volume().handle());
  }

  private void copyIdle(CopySource source, String to, long sizeBytes) {
    if (!shelf.sizes.containsKey(to)) {
      source.excludeWriters();
      copy(source.volume().handle(), to, sizeBytes);
    }
  }

  private void copy(String from, String to, long sizeBytes) {
    if (shelf.sizes.containsKey(to)) {
      return;
    }
    if (!shelf.sizes.containsKey(from)) {
      if (shelf.flaw == Flaw.LOST_SOURCE_GIVES_AN_EMPTY_VOLUME) {
        return;
      }
      throw ErrorKind.NOT_FOUND.error("%s is gone", from);
    }
    if (shelf.triesInProgress.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
      throw new CopyInProgressException(1, 2);
    }
    try (Stream<Path> tree = Files.walk(folder(from))) {
      for (Path path : tree.toList()) {
        Path copy = folder(to).resolve(folder(from).relativize(path));
        if (shelf.flaw == Flaw.COPIES_LOSE_TIMES) {
          Files.copy(path, copy);
        } else {
          Files.copy(path, copy, StandardCopyOption.COPY_ATTRIBUTES);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    shelf.sizes.put(to, sizeBytes);
  }

  private void remove(String handle) {
    if (shelf.cutsRemovalsShort.get()) {
      throw ErrorKind.UNAVAILABLE.error("the shelf went away during a removal");
    }
    shelf.sizes.remove(handle);
    files.removeTree(folder(handle));
  }

  private Path folder(String handle) {
    return host.directory().resolve(Names.digest(handle, 12));
  }

  private static String handle(ProvisionRequest request) {
    return "v1:" + Names.safe(request.name(), 100);
  }
}
