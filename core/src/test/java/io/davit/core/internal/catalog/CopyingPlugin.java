package io.davit.core.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.davit.api.CloneRequest;
import io.davit.api.Cloner;
import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.PublishedSecret;
import io.davit.api.RestoreRequest;
import io.davit.api.Restorer;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotRequest;
import io.davit.api.Snapshotter;
import io.davit.api.StoragePlugin;
import io.davit.api.TakeSnapshotRequest;
import io.davit.api.VolumeRequest;
import jakarta.inject.Inject;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A back end in memory whose volumes hold a line of text, with slow copies and faults on request.
 */
public final class CopyingPlugin
    implements StoragePlugin, Provisioner, Expander, Snapshotter, Restorer, Cloner {
  static final Instant TAKEN_AT = Instant.parse("2026-03-04T05:06:07.890Z");
  private static final Parameter<Boolean> OWN_KEY = Parameter.flag("ownKey").withDefault("false");

  /** What outlives a runtime. */
  static final class Store {
    /** By handle. */
    final Map<String, String> volumes = new ConcurrentHashMap<>();

    final Map<String, String> snapshots = new ConcurrentHashMap<>();
    final Map<String, String> sources = new ConcurrentHashMap<>();

    /** By step. Each runs after the step's effect, and a delete's before. */
    final Map<String, Runnable> faults = new ConcurrentHashMap<>();

    /** How many more tries end with the copy still in progress. */
    final AtomicInteger slowTries = new AtomicInteger();

    volatile boolean keepsSources;
    volatile Optional<String> lastKey = Optional.empty();

    void fail(String step, ErrorKind kind) {
      faults.put(
          step,
          () -> {
            throw kind.error("planted fault in %s", step);
          });
    }

    private void pass(String step) {
      faults.getOrDefault(step, () -> {}).run();
    }

    private void copied(String step) {
      pass(step);
      if (slowTries.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
        throw new CopyInProgressException(Sizes.MIB, Sizes.GIB);
      }
    }
  }

  private final Store store;

  @Inject
  CopyingPlugin(Store store) {
    this.store = store;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("copying").parameters(OWN_KEY).build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    return make(request, "");
  }

  @Override
  public ProvisionResult restore(RestoreRequest request) {
    ProvisionResult made =
        make(request, requireNonNull(store.snapshots.get(request.source().snapshot().handle())));
    store.copied("restore");
    return made;
  }

  @Override
  public ProvisionResult cloneVolume(CloneRequest request) {
    request.source().excludeWriters();
    ProvisionResult made =
        make(request, requireNonNull(store.volumes.get(request.source().volume().handle())));
    store.copied("clone");
    return made;
  }

  @Override
  public void abandon(ProvisionRequest request) {
    store.pass("abandon");
    store.volumes.remove("v1:" + request.name());
  }

  @Override
  public void delete(VolumeRequest request) {
    store.pass("delete");
    if (store.keepsSources && store.sources.containsValue(request.volume().handle())) {
      throw ErrorKind.IN_USE.error("its snapshots live inside it");
    }
    store.volumes.remove(request.volume().handle());
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    return Expansion.complete(request.sizeBytes());
  }

  @Override
  public Snapshot takeSnapshot(TakeSnapshotRequest request) {
    request.excludeWriters();
    String handle = "s1:" + request.name();
    store.snapshots.computeIfAbsent(handle, unused -> store.volumes.get(request.volume().handle()));
    store.sources.put(handle, request.volume().handle());
    store.copied("snapshot");
    return Snapshot.builder(handle, request.volume(), TAKEN_AT).build();
  }

  @Override
  public void abandonSnapshot(TakeSnapshotRequest request) {
    store.pass("abandon");
    remove("s1:" + request.name());
  }

  @Override
  public void deleteSnapshot(SnapshotRequest request) {
    store.pass("deleteSnapshot");
    store.lastKey =
        request.secret().map(data -> requireNonNull(data.entries().get("key")).reveal());
    remove(request.snapshot().handle());
  }

  private void remove(String handle) {
    store.snapshots.remove(handle);
    store.sources.remove(handle);
  }

  private ProvisionResult make(ProvisionRequest request, String content) {
    store.volumes.putIfAbsent("v1:" + request.name(), content);
    ProvisionResult.Builder result =
        ProvisionResult.builder("v1:" + request.name(), request.sizeBytes(Sizes.MIB, Sizes.MIB));
    if (request.parameters().get(OWN_KEY)) {
      ObjectRef key = ObjectRef.of("default", request.name());
      result
          .publish(PublishedSecret.of(key, SecretData.of(Map.of("key", Secret.of("own")))))
          .secretRef(SecretUse.PROVISION, key);
    }
    return result.build();
  }
}
