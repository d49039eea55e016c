package io.davit.core.internal.volumes;

import io.davit.api.CapacityReporter;
import io.davit.api.CloneRequest;
import io.davit.api.Cloner;
import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expander;
import io.davit.api.Expansion;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.Pool;
import io.davit.api.PoolRequest;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Request;
import io.davit.api.Sizes;
import io.davit.api.StoragePlugin;
import io.davit.api.Topology;
import io.davit.api.VolumeRequest;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A back end whose pools have 100Mi each, and give volumes of whole mebibytes. */
public final class ThinPool
    implements StoragePlugin, Provisioner, Cloner, Expander, CapacityReporter {
  private static final Parameter<String> POOL = Parameter.text("pool").withDefault("tank");
  private static final long TOTAL = 100 * Sizes.MIB;

  public enum Flaw {
    NONE,
    PROMISES_NOTHING,
    NAMES_NO_POOL_FOR_A_NEW_VOLUME,
    NAMES_NO_POOL_FOR_GROWTH,
    COUNTS_THE_GROWING_VOLUME
  }

  /** The pools, which outlast runtimes. */
  public static final class BackEnd {
    /** By handle, which is {@code POOL/NAME}. */
    public final Map<String, Long> sizes = new ConcurrentHashMap<>();

    public final AtomicLong mostPromised = new AtomicLong();
    public final AtomicInteger looks = new AtomicInteger();
    public volatile BiConsumer<String, Request> beforeLook = (pool, request) -> {};
    public volatile Consumer<Request> beforeChange = request -> {};
    public volatile boolean copiesRun;
    public volatile boolean thin = true;
    public volatile boolean knowsItsSize = true;
    public volatile boolean knowsItsNames = true;
    public volatile List<Topology> places = List.of();
    public volatile Flaw flaw = Flaw.NONE;

    public DavitBuilder install(DavitBuilder builder) {
      return GuiceModules.install(
          builder.plugin(ThinPool.class), binder -> binder.bind(BackEnd.class).toInstance(this));
    }

    long promised(String pool, String leftOut) {
      return sizes.entrySet().stream()
          .filter(entry -> entry.getKey().startsWith(pool + "/") && !entry.getKey().equals(leftOut))
          .mapToLong(Map.Entry::getValue)
          .sum();
    }
  }

  private final BackEnd backEnd;

  @Inject
  ThinPool(BackEnd backEnd) {
    this.backEnd = backEnd;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("thin").parameters(POOL, OVERCOMMIT).build();
  }

  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    return backEnd.knowsItsNames
        ? backEnd.sizes.containsKey(handle(request))
        : Provisioner.super.isNameTaken(request);
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    String handle = handle(request);
    return ProvisionResult.builder(handle, promise(request, handle, request.sizeBytes()))
        .accessibleFrom(backEnd.places)
        .build();
  }

  @Override
  public ProvisionResult cloneVolume(CloneRequest request) {
    ProvisionResult result = provision(request);
    if (backEnd.copiesRun) {
      throw new CopyInProgressException(1, 2);
    }
    return result;
  }

  @Override
  public void abandon(ProvisionRequest request) {
    backEnd.sizes.remove(handle(request));
  }

  @Override
  public void delete(VolumeRequest request) {
    backEnd.sizes.remove(request.volume().handle());
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    return Expansion.complete(promise(request, request.volume().handle(), request.sizeBytes()));
  }

  @Override
  public List<Pool> pools(PoolRequest request) {
    return List.of(around(request, request.parameters().get(POOL) + "/"));
  }

  @Override
  public Optional<Pool> thinPoolFor(ProvisionRequest request) {
    return Optional.of(around(request, handle(request)))
        .filter(pool -> pool.isThin() && backEnd.flaw != Flaw.NAMES_NO_POOL_FOR_A_NEW_VOLUME);
  }

  @Override
  public Optional<Pool> thinPoolOf(VolumeRequest request) {
    String leftOut =
        request.volume().handle() + (backEnd.flaw == Flaw.COUNTS_THE_GROWING_VOLUME ? "?" : "");
    return Optional.of(around(request, leftOut))
        .filter(pool -> pool.isThin() && backEnd.flaw != Flaw.NAMES_NO_POOL_FOR_GROWTH);
  }

  private long promise(Request request, String handle, long sizeBytes) {
    backEnd.beforeChange.accept(request);
    if (!backEnd.thin && backEnd.promised(poolOf(handle), handle) + sizeBytes > TOTAL) {
      throw ErrorKind.NO_ROOM.error("the pool is full");
    }
    long size = backEnd.sizes.merge(handle, Sizes.roundUp(sizeBytes, Sizes.MIB), Math::max);
    backEnd.mostPromised.accumulateAndGet(backEnd.promised(poolOf(handle), ""), Math::max);
    return size;
  }

  private Pool around(Request request, String handle) {
    String name = poolOf(handle);
    backEnd.looks.incrementAndGet();
    backEnd.beforeLook.accept(name, request);
    long promised = backEnd.flaw == Flaw.PROMISES_NOTHING ? 0 : backEnd.promised(name, handle);
    Pool.Builder pool = Pool.builder(name).thin(backEnd.thin).promisedBytes(promised);
    if (backEnd.knowsItsSize) {
      pool.totalBytes(TOTAL).freeBytes(backEnd.thin ? TOTAL : Math.max(0, TOTAL - promised));
    }
    return pool.build();
  }

  private static String poolOf(String handle) {
    return handle.substring(0, handle.indexOf('/'));
  }

  private static String handle(ProvisionRequest request) {
    return request.parameters().get(POOL) + "/" + request.name();
  }
}
