package io.davit.core.internal.controller;

import static java.util.Objects.requireNonNull;

import io.davit.api.CloneRequest;
import io.davit.api.Cloner;
import io.davit.api.CopySource;
import io.davit.api.ErrorKind;
import io.davit.api.FindSnapshotRequest;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.RestoreRequest;
import io.davit.api.Restorer;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotLister;
import io.davit.api.SnapshotRequest;
import io.davit.api.Snapshotter;
import io.davit.api.StoragePlugin;
import io.davit.api.TakeSnapshotRequest;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import jakarta.inject.Inject;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** A back end in memory with snapshots and clones. Each volume and snapshot holds one text. */
public final class CopyingPlugin
    implements StoragePlugin, Provisioner, Snapshotter, SnapshotLister, Restorer, Cloner {
  static final String DRIVER = "copying.davit.io";
  static final Instant TAKEN_AT = Instant.parse("2030-01-02T03:04:05.000000006Z");
  private static final Parameter<String> POOL =
      Parameter.choice("pool", "a", "b", "down").withDefault("a").withHelp("Where.");

  private final ScriptedPlugin.BackEnd backEnd;

  @Inject
  CopyingPlugin(Host host) {
    backEnd = requireNonNull(ScriptedPlugin.BACK_ENDS.get(host.installationId()));
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("copying").aliases("file.csi.azure.com").parameters(POOL).build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    return make(request, "");
  }

  @Override
  public ProvisionResult restore(RestoreRequest request) {
    backEnd.reach("restore");
    return make(request, read(request.source().snapshot().handle()));
  }

  @Override
  public ProvisionResult cloneVolume(CloneRequest request) {
    excludeWritersIfAsked(request.source());
    backEnd.reach("clone");
    return make(request, read(request.source().volume().handle()));
  }

  @Override
  public void abandon(ProvisionRequest request) {
    backEnd.reach("abandon");
    backEnd.texts.remove(handle(request));
  }

  @Override
  public void delete(VolumeRequest request) {
    backEnd.reach("delete");
    backEnd.texts.remove(request.volume().handle());
  }

  @Override
  public Snapshot takeSnapshot(TakeSnapshotRequest request) {
    excludeWritersIfAsked(request);
    if (request.recall("handle").isEmpty()) {
      backEnd.reach("choose");
      // Not made from the name, so that only the intent leads back to it.
      request.remember("handle", request.volume().handle() + "@" + UUID.randomUUID());
    }
    String handle = request.recall("handle").orElseThrow();
    backEnd.texts.computeIfAbsent(handle, unused -> read(request.volume().handle()));
    request.volume().secretRef(SecretUse.PROVISION).ifPresent(ref -> backEnd.reach("with " + ref));
    backEnd.reach("snapshot");
    return Snapshot.builder(handle, request.volume(), TAKEN_AT).build();
  }

  @Override
  public void abandonSnapshot(TakeSnapshotRequest request) {
    backEnd.reach("abandon snapshot");
    request.recall("handle").ifPresent(backEnd.texts::remove);
  }

  @Override
  public void deleteSnapshot(SnapshotRequest request) {
    backEnd.reach("delete snapshot");
    backEnd.texts.remove(request.snapshot().handle());
  }

  @Override
  public List<ListedVolume> listSnapshots(ListRequest request) {
    throw ErrorKind.UNSUPPORTED.error("the controller has no need of a list");
  }

  @Override
  public boolean snapshotExists(SnapshotRequest request) {
    return backEnd.texts.containsKey(request.snapshot().handle());
  }

  @Override
  public Optional<Snapshot> findSnapshot(FindSnapshotRequest request) {
    String pool = request.parameters().get(POOL);
    if (pool.equals("down")) {
      throw ErrorKind.UNAVAILABLE.error("the pool is down");
    }
    return Optional.of(request.handle())
        .filter(handle -> handle.matches(pool + "/.*@.*") && backEnd.texts.containsKey(handle))
        .map(
            handle -> {
              String source = handle.replaceAll("@.*", "");
              Volume volume = Volume.builder("copying").handle(source).sizeBytes(Sizes.GIB).build();
              return Snapshot.builder(handle, volume, TAKEN_AT).build();
            });
  }

  private void excludeWritersIfAsked(CopySource source) {
    if (backEnd.copiesOnlyAtRest) {
      source.excludeWriters();
    }
  }

  /** Rounds the size up, as real back ends do. */
  private ProvisionResult make(ProvisionRequest request, String text) {
    backEnd.texts.putIfAbsent(handle(request), text);
    return ProvisionResult.builder(handle(request), Math.max(Sizes.GIB, request.sizeBytes()))
        .build();
  }

  private String read(String handle) {
    return Optional.ofNullable(backEnd.texts.get(handle))
        .orElseThrow(() -> ErrorKind.NOT_FOUND.error("%s is gone", handle));
  }

  private static String handle(ProvisionRequest request) {
    return request.parameters().get(POOL) + "/" + request.name();
  }
}
