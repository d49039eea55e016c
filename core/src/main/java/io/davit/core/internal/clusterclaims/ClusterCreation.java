package io.davit.core.internal.clusterclaims;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.InputException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClaimRefusals;
import io.davit.core.internal.objects.ClaimView;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Predicate;

/** One run of {@code create} in a cluster. */
public final class ClusterCreation {
  private final ClaimContext context;
  private final ClaimLookup lookup;
  private final ClaimSpec wanted;
  private final Key key;

  public ClusterCreation(ClaimContext context, ClaimSpec wanted) {
    this.context = context;
    this.wanted = wanted;
    lookup = context.lookup();
    key = Key.claim(wanted.claim());
  }

  public ClaimInfo run() {
    if (!wanted.allowedLosses().isEmpty()) {
      throw new InputException(
          ErrorKind.UNSUPPORTED,
          "in a cluster a copy stays on its back end, so there is no loss to allow");
    }
    ClaimObject claim = lookup.findClaim(wanted.claim()).isPresent() ? update() : create();
    if (lookup.waitsForPod(claim)) {
      context
          .listener()
          .notice(
              "class %s makes the volume when a pod first uses the claim%s"
                  .formatted(
                      claim.className(),
                      wanted.sourceClaim().isPresent() ? ", and copies its source only then" : ""));
      return new ClaimView(claim);
    }
    boolean wasBound = claim.is(Phase.BOUND);
    claim = await(claim, "to get its volume", now -> now.is(Phase.BOUND));
    if (NewClaim.sourceOf(wanted).isPresent()) {
      VolumeObject volume = lookup.volume(claim);
      boolean hasMoved = !volume.className().equals(claim.className());
      lookup.requireCopy(claim, volume, hasMoved ? Optional.empty() : driverOfSource(claim));
    }
    if (!wasBound) {
      context
          .listener()
          .changed(
              "%s bound to volume %s (%s)"
                  .formatted(key, claim.volumeName().orElseThrow(), claim.capacity()));
    }
    if (!hasItsSize(claim)) {
      claim = await(claim, "to grow", now -> hasItsSize(now) || growsOnItsNode(now));
      context
          .listener()
          .changed(
              "%s grown to %s%s"
                  .formatted(
                      key,
                      claim.request(),
                      hasItsSize(claim) ? "" : "; its file system follows when a pod has it"));
    }
    return new ClaimView(claim);
  }

  /** Returns nothing if the source has gone, or has got another volume since it was copied. */
  private Optional<String> driverOfSource(ClaimObject copy) {
    Instant made = copy.createdAt().orElseThrow();
    return wanted
        .sourceSnapshot()
        .flatMap(lookup::findSnapshot)
        .flatMap(lookup::findContent)
        .map(SnapshotContentObject::driver)
        .or(
            () ->
                wanted
                    .sourceClaim()
                    .flatMap(lookup::findClaim)
                    .flatMap(lookup::findVolume)
                    .filter(volume -> volume.createdAt().filter(made::isBefore).isEmpty())
                    .flatMap(VolumeObject::driver));
  }

  private ClaimObject create() {
    ObjectNode object = new NewClaim(lookup, wanted).object();
    try {
      ClaimObject claim = new ClaimObject(context.api().create(ApiResource.CLAIM, object));
      context.listener().changed(key + " created");
      return claim;
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.ALREADY_EXISTS) {
        throw e;
      }
      return update();
    }
  }

  private ClaimObject update() {
    ClaimObject claim = lookup.claim(wanted.claim());
    Optional<StorageException> conflict = conflictWith(claim);
    if (conflict.isPresent()) {
      throw new InputException(conflict.get());
    }
    ObjectNode changed = claim.json().deepCopy();
    wanted.labels().forEach((name, text) -> changed.withObject("/metadata/labels").put(name, text));
    if (wanted.sizeBytes() > claim.requestBytes()) {
      changed
          .withObject("/spec/resources/requests")
          .put("storage", Sizes.format(wanted.sizeBytes()));
    }
    if (changed.equals(claim.json())) {
      context.listener().changed(key + " unchanged");
      return claim;
    }
    ObjectNode stored =
        context.api().patch(ApiResource.CLAIM, changed, Patch.between(claim.json(), changed));
    context.listener().changed(key + " configured");
    return new ClaimObject(stored);
  }

  private Optional<StorageException> conflictWith(ClaimObject claim) {
    // A claim that has moved answers to its first class too.
    String present =
        lookup.findVolume(claim).map(VolumeObject::className).orElse(claim.className());
    Optional<Key> source = NewClaim.sourceOf(wanted);
    if (wanted
        .className()
        .filter(n -> !n.equals(present) && !n.equals(claim.className()))
        .isPresent()) {
      return Optional.of(ClaimRefusals.otherClass(claim.ref(), present));
    } else if (wanted.sizeBytes() > 0 && wanted.sizeBytes() < claim.requestBytes()) {
      return Optional.of(
          ClaimRefusals.shrink(claim.requestBytes(), wanted.sizeBytes()).in(key.toString()));
    } else if (source.isPresent() && !source.equals(claim.dataSource())) {
      return differs("is no copy of " + source.get());
    } else if (wanted.volumeMode().filter(mode -> mode != claim.volumeMode()).isPresent()) {
      return differs("has the volume mode " + claim.volumeMode());
    } else if (!wanted.accessModes().isEmpty()
        && !wanted.accessModes().equals(claim.accessModes())) {
      return differs("has the access modes " + claim.accessModes());
    }
    return wanted
        .sourceSnapshot()
        .filter(unused -> claim.is(Phase.BOUND))
        .flatMap(lookup::findSnapshot)
        .filter(snapshot -> !isCopyOf(claim, snapshot))
        .map(snapshot -> ClaimRefusals.earlierSnapshot(claim.ref(), snapshot.ref()));
  }

  /** A claim's source is only a name, which a later snapshot may have. */
  static boolean isCopyOf(ClaimObject claim, SnapshotObject snapshot) {
    return claim.populatorKind().isEmpty()
        && claim.dataSource().equals(Optional.of(Key.snapshot(snapshot.ref())))
        && !snapshot.createdAt().orElseThrow().isAfter(claim.createdAt().orElseThrow());
  }

  private Optional<StorageException> differs(String how) {
    return Optional.of(
        ErrorKind.INVALID.error("%s exists and %s; give the new claim another name", key, how));
  }

  private ClaimObject await(ClaimObject claim, String what, Predicate<ClaimObject> isDone) {
    try {
      return context.await(
          key + " " + what,
          () -> {
            ClaimObject now = new ClaimObject(lookup.again(ApiResource.CLAIM, claim));
            if (isDone.test(now)) {
              return Optional.of(now);
            }
            new ClaimRefusal(context, now).check();
            return Optional.empty();
          },
          () -> context.latestEvent(claim.json()));
    } catch (StorageException e) {
      throw e.kind() == ErrorKind.NOT_FOUND
          ? e
          : e.in(key + " stays, and the cluster keeps trying");
    }
  }

  private static boolean hasItsSize(ClaimObject claim) {
    return new ClaimView(claim).sizeBytes() >= claim.requestBytes();
  }

  /** The condition alone may be left from an earlier size. */
  private boolean growsOnItsNode(ClaimObject claim) {
    return claim
            .json()
            .at("/status/conditions")
            .findValuesAsText("type")
            .contains("FileSystemResizePending")
        && lookup.volume(claim).capacityBytes() >= claim.requestBytes();
  }
}
