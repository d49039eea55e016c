package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.moving.PlannedMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.volumes.RoutedVolumes;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MoveRequest;
import java.util.List;
import java.util.Optional;

/** Finds what moving one claim would do, and what is in the way. It changes nothing. */
final class MovePlanner {
  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final ObjectRef ref;
  private final MoveRequest request;
  private final PlannedMove plan;

  MovePlanner(CatalogVolumes volumes, ObjectRef ref, MoveRequest request) {
    this.volumes = volumes;
    this.ref = ref;
    this.request = request;
    catalog = volumes.catalog();
    plan = new PlannedMove(ref, request);
  }

  /**
   * Returns the plan.
   *
   * @param alwaysMeasure false to measure only if the new volume is the smaller one; the first pass
   *     checks the rest
   */
  PlannedMove plan(boolean alwaysMeasure) {
    if (request.namesNode()) {
      plan.block(ErrorKind.UNSUPPORTED, CatalogMoves.NO_NODES);
      return plan;
    }
    if (request.evict()) {
      plan.block(ErrorKind.UNSUPPORTED, CatalogMoves.NO_EVICTION);
    }
    try {
      look(alwaysMeasure);
    } catch (StorageException refusal) {
      if (Thread.currentThread().isInterrupted()) {
        throw refusal;
      }
      plan.block(refusal.kind(), refusal.getMessage());
    }
    return plan;
  }

  private void look(boolean alwaysMeasure) {
    Optional<StoredMove> open = catalog.moves.find(ref);
    open.ifPresent(move -> plan.open(catalog.moves.view(move), move.sizeBytes()));
    if (open.isPresent() && plan.status() != MovePlan.Status.BEGUN) {
      return;
    }
    ClaimBinder binder = new ClaimBinder(volumes);
    ClaimObject claim = binder.bound(ref);
    VolumeObject old = binder.volumeOf(claim);
    if (open.isEmpty()) {
      plan.source(classOf(old), old.volumeMode(), old.capacityBytes(), claim.requestBytes());
    }
    if (old.className().equals(plan.targetClass())) {
      return;
    }
    refuseUnfinishedWork(volumes, claim);
    Destination destination = Destination.of(volumes, plan.targetClass());
    long size = plan.sizeBytes().orElseThrow();
    VolumeSpec wanted = destination.request(claim, claim.provisionedName(), size);
    Volume source = volumes.read(old);
    volumes.runtime().validate(source);
    if (!VolumeMirror.canMount(volumes, source)) {
      throw ErrorKind.UNSUPPORTED.error("plugin %s cannot mount volumes", volumes.pluginId(source));
    }
    plan.losses(destination.losses(claim, source));

    VolumeUsers users = new VolumeUsers(volumes, source);
    users.all().forEach(plan::user);
    Optional<String> obstacle = users.obstacleToSecondMount(claim);
    plan.method(method(source, obstacle));
    if (source.volumeMode() == VolumeMode.FILESYSTEM
        && (alwaysMeasure || size < old.capacityBytes())) {
      obstacle
          .filter(why -> !plan.users().isEmpty())
          .ifPresentOrElse(this::noteUnmeasured, () -> measure(source));
    }
    noteChanges(old, destination, wanted);
  }

  static Optional<String> classOf(VolumeObject volume) {
    return Optional.of(volume.className()).filter(name -> !name.isEmpty());
  }

  static void refuseUnfinishedWork(CatalogVolumes volumes, ClaimObject claim) {
    ClaimRestore.refuseUse(volumes, claim);
    Optional<Long> growth = Statuses.growingTo(claim);
    if (growth.isPresent()) {
      throw ErrorKind.BUSY.error(
          "its growth is unfinished; run: davit expand %s %s",
          claim.ref(), Sizes.format(growth.get()));
    }
    if (new Transfers(volumes, notice -> {}).isUnfinished(claim)) {
      throw ErrorKind.BUSY.error(
          "an import into it has not finished: let that end, or repeat it with --restart");
    }
  }

  private String method(Volume source, Optional<String> obstacle) {
    if (source.volumeMode() == VolumeMode.BLOCK) {
      return "block by block, in one pass once nothing uses it";
    }
    if (!RoutedVolumes.hostOf(volumes.runtime()).commands().has("rsync")) {
      return "GNU tar, in one pass once nothing uses it, since rsync is not installed";
    }
    return obstacle
        .map(why -> "rsync, in one pass once nothing uses it, since " + why)
        .orElse("rsync, in passes while it can be used, and a last one once nothing uses it");
  }

  private void measure(Volume source) {
    try (VolumeMirror mirror = new VolumeMirror(volumes, notice -> {}, request.timeout())) {
      plan.used(mirror.measure(source));
    } catch (StorageException failure) {
      if (Thread.currentThread().isInterrupted()) {
        throw failure;
      }
      noteUnmeasured(failure.getMessage());
    }
  }

  private void noteUnmeasured(String why) {
    plan.note("its data could not be measured, so only the copy will show whether it fits: " + why);
  }

  private void noteChanges(VolumeObject old, Destination destination, VolumeSpec wanted) {
    String policy = destination.policyAfter(old);
    if (!policy.equals(old.reclaimPolicy())) {
      plan.note("its reclaim policy changes from %s to %s".formatted(old.reclaimPolicy(), policy));
    } else if (!policy.equals(destination.storageClass().reclaimPolicy())) {
      plan.note("the new volume keeps the reclaim policy Retain, though its class has Delete");
    }
    if (old.groupId().isPresent()) {
      plan.note(
          (volumes.runtime().groupIds(wanted).isPresent()
                  ? "the files of its group %d go to the new volume's own group"
                  : "the new volume keeps its group id %d")
              .formatted(old.groupId().getAsInt()));
    }
    List<String> snapshots =
        catalog.snapshots().ofVolume(old.name()).stream().map(StoredSnapshot::name).toList();
    if (!snapshots.isEmpty()) {
      plan.note(
          "its snapshots stay on the old back end, which may keep the old volume until they are deleted: "
              + String.join(", ", snapshots));
    }
    for (VolumeObject twin : volumes.search().twinsOf(old)) {
      plan.note(
          "%s has the same data, and stays on it; its users must stop too"
              .formatted(Key.volume(twin.name())));
    }
  }
}
