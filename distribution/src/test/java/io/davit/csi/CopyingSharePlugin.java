package io.davit.csi;

import io.davit.api.CloneRequest;
import io.davit.api.Cloner;
import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Mounter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Request;
import io.davit.api.RestoreRequest;
import io.davit.api.Restorer;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotRequest;
import io.davit.api.Snapshotter;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.TakeSnapshotRequest;
import io.davit.api.VolumeRequest;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** A stand-in for a file server whose copies take as long as a test wants. */
public final class CopyingSharePlugin
    implements StoragePlugin, Provisioner, Mounter, Snapshotter, Restorer, Cloner {
  static final Instant TAKEN_AT = Instant.ofEpochSecond(1_800_000_000L, 500);

  /** The back end. Tests replace it before they start a runtime. */
  static volatile Filer backEnd = new Filer();

  static final class Filer {
    /** The text that each volume and snapshot holds, by handle. */
    final Map<String, String> contents = new ConcurrentHashMap<>();

    final AtomicInteger triesInProgress = new AtomicInteger();
    final List<String> keysSeen = new CopyOnWriteArrayList<>();
    volatile boolean full;
  }

  private final Filer filer = backEnd;

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("copying").build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    filer.contents.putIfAbsent(handle(request), "");
    return ProvisionResult.builder(handle(request), request.sizeBytes()).build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    filer.contents.remove(handle(request));
  }

  @Override
  public void delete(VolumeRequest request) {
    filer.contents.remove(request.volume().handle());
  }

  @Override
  public Staged stage(StageRequest request) {
    throw ErrorKind.UNSUPPORTED.error("it has no files");
  }

  @Override
  public Snapshot takeSnapshot(TakeSnapshotRequest request) {
    heard("snapshot", request);
    copy(request.volume().handle(), "s1:" + request.name());
    return Snapshot.builder("s1:" + request.name(), request.volume(), TAKEN_AT).build();
  }

  @Override
  public void abandonSnapshot(TakeSnapshotRequest request) {
    filer.contents.remove("s1:" + request.name());
  }

  /** Takes any handle, so that only Davit keeps it from deleting a volume. */
  @Override
  public void deleteSnapshot(SnapshotRequest request) {
    heard("delete", request);
    filer.contents.remove(request.snapshot().handle());
  }

  @Override
  public ProvisionResult restore(RestoreRequest request) {
    heard("restore", request.source());
    copy(request.source().snapshot().handle(), handle(request));
    return provision(request);
  }

  @Override
  public ProvisionResult cloneVolume(CloneRequest request) {
    copy(request.source().volume().handle(), handle(request));
    return provision(request);
  }

  private void copy(String from, String to) {
    if (filer.full) {
      throw ErrorKind.NO_ROOM.error("the filer is full");
    }
    if (filer.triesInProgress.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
      throw new CopyInProgressException(Sizes.GIB, 2 * Sizes.GIB);
    }
    filer.contents.putIfAbsent(to, filer.contents.get(from));
  }

  private void heard(String step, Request request) {
    request
        .secret()
        .ifPresent(secret -> filer.keysSeen.add(step + " " + secret.get("key").reveal()));
  }

  private static String handle(ProvisionRequest request) {
    return "v1:" + request.name();
  }
}
