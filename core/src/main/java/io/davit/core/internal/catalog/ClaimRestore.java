package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeAttribute;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.InputException;
import io.davit.core.internal.calls.Overrides;
import io.davit.core.internal.lifecycle.DeleteGuard;
import io.davit.core.internal.lifecycle.Polling;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClaimRefusals;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.objects.VolumeSpecs;
import io.davit.core.internal.overrides.ClassNeeds;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One run of {@code restore}. The snapshot is restored into a new volume, under an intent that
 * names the claim. The transaction that ends the intent also swaps the two volumes, so the claim
 * has a whole volume at every moment. The intent keeps the claim from being mounted meanwhile.
 */
final class ClaimRestore {
  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final ClaimsListener listener;
  private final ObjectRef ref;
  private final ObjectRef snapshotRef;
  private final Volumes view;
  private final ClaimBinder binder;
  private final CatalogProvisioner provisioner;

  /** The restore of one claim, as it stood when it was checked. */
  private record Plan(ClaimObject claim, VolumeObject old, Snapshot snapshot, VolumeSpec like) {
    VolumeSpec request(String name) {
      return VolumeSpecs.read(VolumeSpecs.write(like).put("name", name));
    }
  }

  ClaimRestore(
      CatalogVolumes volumes, ClaimsListener listener, ObjectRef ref, ObjectRef snapshotRef) {
    this.volumes = volumes;
    this.listener = listener;
    this.ref = ref;
    this.snapshotRef = snapshotRef;
    catalog = volumes.catalog();
    view = volumes.runtime().withNotices(listener::notice);
    binder = new ClaimBinder(volumes);
    provisioner = new CatalogProvisioner(volumes, view);
  }

  /** Fails if a claim is being restored: what is written to it now would be lost. */
  static void refuseUse(CatalogVolumes volumes, ClaimObject claim) {
    Optional<VolumeSpec> request = underWay(volumes, claim).stream().findFirst();
    if (request.isPresent()) {
      throw ErrorKind.BUSY.error(
          "%1$s is being restored. If that was cut short, finish it with: davit restore %2$s %3$s; or keep the claim as it is with: davit delete volume %4$s",
          Key.claim(claim.ref()),
          claim.ref(),
          request.get().sourceSnapshot().orElseThrow().name(),
          request.get().name());
    }
  }

  private static List<VolumeSpec> underWay(CatalogVolumes volumes, ClaimObject claim) {
    return volumes.catalog().intents.of(claim.ref()).stream()
        .filter(request -> isFor(claim, request))
        .filter(request -> !new CatalogIntent(volumes, request).isAbandoning())
        .toList();
  }

  private static boolean isFor(ClaimObject claim, VolumeSpec request) {
    return request.claimUid().equals(Optional.of(claim.uid()))
        && request.sourceSnapshot().isPresent();
  }

  ClaimInfo run() {
    new Transfers(volumes, listener::notice).clearLeftovers();
    Plan plan = volumes.locked(Key.claim(ref), this::plan);
    VolumeSpec request = volumes.locked(Key.claim(ref), () -> resumeOrName(plan));
    try {
      // The new volume may need the room.
      deleteLeftovers();
    } catch (StorageException failure) {
      listener.notice(failure.getMessage());
    }
    AtomicBoolean begun = new AtomicBoolean();
    try {
      Polling.toTheEnd(
          () ->
              volumes.locked(
                  Key.claim(ref),
                  () ->
                      provisioner.provision(
                          request,
                          plan.old().reclaimPolicy(),
                          new Swap(plan, request, begun.getAndSet(true)))));
    } catch (StorageException failure) {
      boolean open =
          provisioner.find(request.name()).filter(intent -> !intent.isAbandoning()).isPresent();
      throw failure.in(
          Key.claim(ref) + (open ? " is not restored yet, so run this again" : " is not restored"));
    }
    report(plan);
    try {
      deleteLeftovers();
    } catch (StorageException failure) {
      throw failure.in(Key.claim(ref) + " is restored");
    }
    return new CatalogObjects(catalog).claims().get(ref);
  }

  private void deleteLeftovers() {
    new CatalogReclaimer(volumes, listener).deleteLeftovers(ref, CatalogIntent::isAbandoning);
  }

  private Plan plan() {
    try {
      ClaimObject claim = binder.bound(ref);
      Snapshot snapshot = new CopySources(volumes).ready(snapshotRef).named().orElseThrow();
      catalog.moves.refuseBeforeSwap(claim);
      refuseStranger(claim, snapshot);
      VolumeObject old = binder.volumeOf(claim);
      VolumeSpec like =
          requestLike(old, claim).toBuilder()
              .claim(ref)
              .claimUid(claim.uid())
              .sizeBytes(Math.max(old.capacityBytes(), snapshot.sizeBytes()))
              .mountOptions(volumes.read(old).mountOptions())
              .fromSnapshot(snapshot)
              .build();
      try {
        view.validate(like);
      } catch (StorageException refusal) {
        // A claim that has moved has left its snapshots on the old back end.
        throw MoveMark.hasMoved(claim) && ClaimFill.mayServe(refusal)
            ? refusal.kind().error("%s; %s", refusal.getMessage(), newClaimHint())
            : refusal;
      }
      DeleteGuard.checkUnused(recordOf(old).prepared());
      return new Plan(claim, old, snapshot, like);
    } catch (StorageException refusal) {
      throw new InputException(refusal.in(Key.claim(ref) + " cannot be restored"));
    }
  }

  /**
   * Returns the old volume's request. If that volume has overrides, its request may name a server
   * that has moved, so its class is asked again.
   */
  private VolumeSpec requestLike(VolumeObject old, ClaimObject claim) {
    VolumeSpec recorded =
        catalog
            .request(old.name())
            .orElseThrow(
                () ->
                    ErrorKind.UNSUPPORTED.error(
                        "volume %s was not provisioned here, so it cannot be replaced; %s",
                        old.name(), newClaimHint()));
    if (Overrides.in(old.annotations()).isEmpty()) {
      return recorded;
    }
    VolumeSpec asked =
        recorded
            .className()
            .flatMap(catalog::storageClass)
            .filter(now -> now.provisioner().equals(recorded.provisioner()))
            .map(now -> view.withoutInlineSecrets(claim.withoutDataSource().toSpec(now)))
            .orElse(recorded);
    // The class may not have been changed yet.
    return ClassNeeds.following(asked, volumes.read(old), volumes.runtime());
  }

  /** A slip in either name must not replace one claim's data with another's. */
  private void refuseStranger(ClaimObject claim, Snapshot snapshot) {
    Optional<ObjectRef> origin = catalog.snapshot(snapshotRef).flatMap(SnapshotObject::claim);
    if (!origin.equals(Optional.of(ref)) && !SourceMark.names(claim, snapshot)) {
      throw ClaimRefusals.strangeSnapshot(snapshotRef, origin, newClaimHint());
    }
  }

  private String newClaimHint() {
    return "for a new claim with its data, run: davit create NAME --from-snapshot " + snapshotRef;
  }

  /** Returns the request of an earlier run that can go on, or else a new one. */
  private VolumeSpec resumeOrName(Plan plan) {
    Optional<VolumeSpec> resumed = Optional.empty();
    for (VolumeSpec earlier : underWay(volumes, plan.claim())) {
      VolumeSpec wanted = plan.request(earlier.name());
      if (new CatalogIntent(volumes, earlier).canBecome(wanted)) {
        resumed = Optional.of(wanted);
      } else {
        listener.notice("an unfinished restore to another snapshot or size is given up");
        provisioner
            .abandon(earlier.name())
            .flatMap(cleanUp -> CatalogProvisioner.leftover(earlier.name(), cleanUp))
            .ifPresent(listener::notice);
      }
    }
    return resumed.orElseGet(() -> plan.request("pvc-" + UUID.randomUUID()));
  }

  private void report(Plan plan) {
    String since = "what was written to it since";
    listener.changed(
        "%s restored to %s of %s; %s"
            .formatted(
                Key.claim(ref),
                Key.snapshot(snapshotRef),
                Statuses.time(plan.snapshot().takenAt()),
                keepsOld(plan)
                    ? "%s is kept in %s (reclaim policy Retain)"
                        .formatted(since, Key.volume(plan.old().name()))
                    : since + " is gone, unless a later snapshot has it"));
    // Only those that a class could give are passed on: another may name the old volume's data.
    Volume old = volumes.read(plan.old());
    Map<String, VolumeAttribute> known =
        Overrides.possible(volumes.runtime().plugin(old.driver()).info(), old);
    List<String> overrides =
        Overrides.of(old).keySet().stream()
            .filter(
                key ->
                    Optional.ofNullable(known.get(key))
                        .flatMap(VolumeAttribute::parameter)
                        .isEmpty())
            .map(key -> Volume.OVERRIDE_PREFIX + key)
            .toList();
    if (!overrides.isEmpty()) {
      listener.notice(
          "the new volume lacks the old one's %s; add again what its class does not say"
              .formatted(String.join(", ", overrides)));
    }
  }

  private static boolean keepsOld(Plan plan) {
    return !plan.old().reclaimPolicy().equals(VolumeObject.DELETE);
  }

  private CatalogVolumeRecord recordOf(VolumeObject old) {
    return new CatalogVolumeRecord(volumes, old, false);
  }

  /** One try, which puts the new volume under the claim if the copy ends. */
  private final class Swap implements CatalogProvisioner.Purpose {
    private final Plan plan;
    private final VolumeSpec request;
    private final boolean begun;

    Swap(Plan plan, VolumeSpec request, boolean begun) {
      this.plan = plan;
      this.request = request;
      this.begun = begun;
    }

    @Override
    public void confirm() {
      ClaimObject now = binder.bound(ref);
      VolumeObject volume = binder.volumeOf(now);
      if (!now.uid().equals(plan.claim().uid())
          || !volume.name().equals(plan.old().name())
          || volume.capacityBytes() != plan.old().capacityBytes()
          || !volume.reclaimPolicy().equals(plan.old().reclaimPolicy())
          || underWay(volumes, now).stream()
              .anyMatch(other -> !other.name().equals(request.name()))) {
        throw ErrorKind.BUSY.error("another command has changed it");
      }
      if (begun && underWay(volumes, now).isEmpty()) {
        throw ErrorKind.NOT_FOUND.error("another command has given the restore up");
      }
      catalog.moves.refuseBeforeSwap(now);
      DeleteGuard.checkUnused(recordOf(volume));
    }

    @Override
    public boolean hasNewName() {
      return true;
    }

    @Override
    public void complete(ObjectNode volume) {
      confirm();
      Statuses.setPhase(volume, Phase.BOUND);
      if (!plan.old().labels().isEmpty()) {
        volume.withObjectProperty("metadata").set("labels", Json.object(plan.old().labels()));
      }
      catalog.editClaim(ref, claim -> Statuses.setBound(claim, new VolumeObject(volume)));
      catalog.moves.replaceNewVolume(plan.old().name(), request.name());
      VolumeGate.ofMove(volumes, plan.old().name()).remove();
      catalog.editVolume(
          plan.old().name(),
          old -> {
            Statuses.setPhase(old, Phase.RELEASED);
            Statuses.setDeleting(old, !keepsOld(plan));
          });
    }
  }
}
