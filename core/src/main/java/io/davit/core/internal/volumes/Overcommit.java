package io.davit.core.internal.volumes;

import io.davit.api.CapacityReporter;
import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.Parameters;
import io.davit.api.Pool;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.core.internal.calls.PluginCall;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Keeps what a thin pool promises within a multiple of its size.
 *
 * <p>The back end keeps the only account. So the pool's lock is held from the reading of its
 * figures until the new promise shows there. That lock is always the last that the runtime takes.
 */
record Overcommit(PluginCall call, CapacityReporter reporter, BigDecimal multiple) {
  /** The multiple under which a volume grows. */
  static final String ATTRIBUTE = "davit.io/overcommit";

  /** The choice that names the request whose promise shows on the back end. */
  private static final String GRANTED = "davit.io/room-granted";

  /** Returns empty if the class sets no limit. */
  static Optional<Overcommit> ofClass(PluginCall call, Parameters parameters) {
    return Pools.overcommit(call, parameters)
        .map(
            multiple ->
                new Overcommit(
                    call,
                    call.plugin().require(CapacityReporter.class, "measure the pools of"),
                    multiple));
  }

  /** Returns empty if the volume has no limit, or an empty override has lifted it. */
  static Optional<Overcommit> ofVolume(PluginCall call, Volume volume) {
    return multipleOf(volume)
        .filter(text -> Pools.hasOvercommit(call.plugin().info()))
        .flatMap(text -> ofClass(call, parse(volume, text)));
  }

  static Optional<String> multipleOf(Volume volume) {
    // An annotation's name has no room for a second slash.
    return volume
        .attribute(CapacityReporter.OVERCOMMIT.name())
        .or(() -> volume.attribute(ATTRIBUTE))
        .filter(text -> !text.isEmpty());
  }

  private static Parameters parse(Volume volume, String multiple) {
    try {
      return Parameters.parse(
          List.of(CapacityReporter.OVERCOMMIT),
          Map.of(CapacityReporter.OVERCOMMIT.name(), multiple));
    } catch (StorageException e) {
      throw e.in("volume " + volume.name());
    }
  }

  /**
   * One try of a provision, a restore or a clone.
   *
   * @param place a word that differs if the request points elsewhere
   * @param isOwn tells after the work whether this request made the volume, and did not find it
   * @param hasRoomIn tells whether a pool has promised room to the request's name before
   */
  record Creation(
      ProvisionRequest request,
      String place,
      Supplier<ProvisionResult> work,
      BooleanSupplier isOwn,
      Predicate<Pool> hasRoomIn) {}

  /**
   * Makes the try.
   *
   * @param poolNames by place, the pool that the last volume went to
   */
  ProvisionResult create(Creation creation, Map<String, String> poolNames) {
    ProvisionRequest request = creation.request();
    String grant = creation.place() + " " + request.sizeBytes();
    if (request.recall(GRANTED).filter(grant::equals).isPresent()) {
      // With no lock, so that the tries of a long copy keep no other claim waiting.
      return creation.work().get();
    }
    Supplier<Optional<Pool>> look = () -> reporter.thinPoolFor(request);
    Function<Pool, ProvisionResult> work =
        pool -> {
          poolNames.put(creation.place(), pool.name());
          return admit(creation, pool, grant);
        };
    return Optional.ofNullable(poolNames.get(creation.place()))
        .flatMap(likely -> ifIn(likely, look, work))
        .orElseGet(() -> inPool(look, creation.work(), work));
  }

  private ProvisionResult admit(Creation creation, Pool pool, String grant) {
    ProvisionRequest request = creation.request();
    if (request.sizeBytes() > roomIn(pool) && !creation.hasRoomIn().test(pool)) {
      throw noRoom(pool, request.sizeBytes());
    }
    try {
      ProvisionResult result = creation.work().get();
      // The back end may have rounded up. The refusal has the volume abandoned.
      if (creation.isOwn().getAsBoolean() && result.sizeBytes() > roomIn(pool)) {
        throw noRoom(pool, result.sizeBytes());
      }
      request.remember(GRANTED, grant);
      return result;
    } catch (CopyInProgressException e) {
      request.remember(GRANTED, grant);
      throw e;
    }
  }

  /** Call it once the request has been abandoned, since its intent may get another try. */
  static void release(ProvisionRequest request) {
    request.recall(GRANTED).ifPresent(grant -> request.remember(GRANTED, "no"));
  }

  /** Grows a volume to a total size. */
  Expansion grow(Volume volume, long sizeBytes, LongFunction<Expansion> expand) {
    if (sizeBytes <= volume.sizeBytes()) {
      return expand.apply(sizeBytes);
    }
    VolumeRequest request = call.request(volume, SecretUse.EXPAND);
    return inPool(
        () -> reporter.thinPoolOf(request),
        () -> expand.apply(sizeBytes),
        pool -> {
          // Asking for the recorded size changes nothing, and tells whether an earlier try grew it.
          if (sizeBytes > roomIn(pool)
              && expand.apply(Math.max(1, volume.sizeBytes())).sizeBytes() < sizeBytes) {
            throw noRoom(pool, sizeBytes);
          }
          return expand.apply(sizeBytes);
        });
  }

  /** The first look only names the lock. */
  private <T> T inPool(
      Supplier<Optional<Pool>> look, Supplier<T> ifNotThin, Function<Pool, T> work) {
    Optional<Pool> first = look.get().filter(Pool::isThin);
    if (first.isEmpty()) {
      return ifNotThin.get();
    }
    String name = first.get().name();
    return ifIn(name, look, work)
        .orElseThrow(
            () -> ErrorKind.BUSY.error("the volume's pool is no longer %s: try again", name));
  }

  /** Runs the work under a pool's lock, unless the look shows another pool. */
  private <T> Optional<T> ifIn(String name, Supplier<Optional<Pool>> look, Function<Pool, T> work) {
    return call.host()
        .locks()
        .call(
            "the " + call.plugin().id() + " pool " + name,
            () -> look.get().filter(pool -> pool.isThin() && pool.name().equals(name)).map(work));
  }

  private long roomIn(Pool pool) {
    return new PoolRoom(pool, Optional.of(multiple))
        .availableBytes()
        .orElseThrow(
            () ->
                ErrorKind.UNSUPPORTED.error(
                    "overcommit cannot be enforced, since pool %s does not tell %s",
                    pool.name(),
                    pool.totalBytes().isEmpty() ? "its size" : "what it has promised"));
  }

  private StorageException noRoom(Pool pool, long sizeBytes) {
    return ErrorKind.NO_ROOM.error(
        "pool %s has no room for %s under overcommit %s: it has %s, and has promised %s to other volumes; %s",
        pool.name(),
        Sizes.format(sizeBytes),
        multiple.toPlainString(),
        RoomOnOffer.format(pool.totalBytes().orElseThrow()),
        RoomOnOffer.format(pool.promisedBytes().orElseThrow()),
        RoomOnOffer.describe(roomIn(pool)));
  }
}
