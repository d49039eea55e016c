package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.InputException;
import io.davit.core.internal.catalog.Transfers.Transfer;
import io.davit.core.internal.lifecycle.Polling;
import io.davit.core.internal.manifests.Manifest;
import io.davit.core.internal.manifests.ManifestReader;
import io.davit.core.internal.mirror.Pass;
import io.davit.core.internal.moving.Losses;
import io.davit.core.internal.moving.MoveStep;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * Creates a claim as a copy that no back end can make by itself, with the last pass of a move.
 *
 * <p>The claim is stored only in the transaction that binds it to its whole volume. Until then that
 * volume belongs to a {@link Transfer}, so a failure or a kill leaves nothing that stays.
 */
final class ClaimFill {
  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final ClaimsListener listener;
  private final Volumes view;
  private final Transfers transfers;
  private final ClaimSpec wanted;
  private final List<Manifest> input;
  private final ObjectNode object;
  private final ClaimObject claim;
  private final Key source;
  private final Destination destination;

  /** Takes the manifests of a new claim that has a data source. The claim comes last. */
  ClaimFill(
      CatalogVolumes volumes,
      ClaimsListener listener,
      ClaimSpec wanted,
      List<Manifest> input,
      ClassObject storageClass) {
    this.volumes = volumes;
    this.listener = listener;
    this.wanted = wanted;
    this.input = input;
    catalog = volumes.catalog();
    view = volumes.runtime().withNotices(listener::notice);
    transfers = new Transfers(volumes, listener::notice);
    object = input.get(input.size() - 1).json().deepCopy();
    Statuses.newUid(object);
    claim = new ClaimObject(object);
    source = claim.dataSource().orElseThrow();
    destination = new Destination(volumes, storageClass);
  }

  /** Returns whether a refusal of a back end's own copy leaves this way open. */
  static boolean mayServe(StorageException refusal) {
    return refusal.kind() == ErrorKind.UNSUPPORTED || refusal.kind() == ErrorKind.INVALID;
  }

  boolean isPossible() {
    CopySources sources = new CopySources(volumes);
    return VolumeMirror.canMount(
        volumes,
        source.kind() == Kind.SNAPSHOT
            ? sources.ready(source.ref()).source()
            : sources.volumeOf(source.ref()));
  }

  /** Returns whether it is known beforehand that the back end cannot make the copy. */
  boolean isNeeded() {
    try {
      view.validate(withSource(claim.withoutDataSource().toSpec(destination.storageClass())));
      return false;
    } catch (StorageException refusal) {
      return mayServe(refusal);
    }
  }

  ClaimInfo run() {
    transfers.clearLeftovers();
    if (wanted.accessModes().isEmpty()) {
      object.withObjectProperty("spec").set("accessModes", Json.array(destination.modesFor(claim)));
    }
    InputChecks.run(
        manifests(claim.withoutDataSource()),
        volumes.runtime(),
        Optional.of(catalog),
        notice -> {});
    try {
      if (source.kind() == Kind.SNAPSHOT) {
        fromSnapshot();
      } else {
        fromClaim();
      }
    } catch (InputException refusal) {
      throw refusal;
    } catch (StorageException failure) {
      throw failure.in(Key.claim(claim.ref()) + " is not created");
    }
    ClaimInfo made = new CatalogObjects(catalog).claims().get(claim.ref());
    listener.changed(
        "%s bound to %s (%s)"
            .formatted(
                Key.claim(claim.ref()), claim.provisionedName(), Sizes.format(made.sizeBytes())));
    return made;
  }

  private void fromSnapshot() {
    CopySources sources = new CopySources(volumes);
    StoredSnapshot row = sources.ready(source.ref());
    Set<FileFeature> losses = allowedLosses(row.source(), row.named().orElseThrow().sizeBytes());
    try (Transfer restored = transfers.beginSnapshotExport()) {
      VolumeSpec request = sources.temporary(row, restored.name());
      Volume volume = Polling.toTheEnd(() -> volumes.provision(view, request));
      // Its files have the group of the snapshot's source, and not that of the temporary volume.
      OptionalInt group =
          VolumeObject.parseGroupId(
              row.source().annotations().getOrDefault(Volume.GROUP_ID_ANNOTATION, ""));
      fill(losses, group, (mirror, gate) -> mirror.mountSource(volume));
    }
  }

  private void fromClaim() {
    ClaimBinder binder = new ClaimBinder(volumes);
    VolumeObject stored = binder.volumeOf(binder.bound(source.ref()));
    Volume volume = volumes.read(stored);
    fill(
        allowedLosses(volume, volume.sizeBytes()),
        stored.groupId(),
        (mirror, gate) ->
            volumes.whileLocked(
                source,
                () -> {
                  ClaimObject now = binder.bound(source.ref());
                  if (!now.volumeName().equals(Optional.of(stored.name()))) {
                    throw changed(source);
                  }
                  transfers.admitUserOf(now);
                  gate.close(
                      volume,
                      "its copy to %s: let that end, or repeat it"
                          .formatted(Key.claim(claim.ref())));
                  refuseWriters(
                      new CatalogVolumeRecord(volumes, stored, false).prepared().volume());
                  mirror.mountSource(volume);
                }));
  }

  private void fill(
      Set<FileFeature> losses,
      OptionalInt group,
      BiConsumer<VolumeMirror, VolumeGate> mountSource) {
    String name = claim.provisionedName();
    VolumeSpec request = destination.request(claim, name, claim.requestBytes());
    VolumeSpec asCopy = withSource(request);
    try (Transfer transfer = transfers.beginFill(name);
        VolumeMirror mirror =
            new VolumeMirror(volumes, listener::notice, VolumeMirror.USUAL_TIMEOUT)) {
      try {
        mountSource.accept(mirror, transfer.gate());
        Volume target = Polling.toTheEnd(() -> volumes.provision(view, request));
        mirror.mountTarget(target, destination.plugin());
        Optional<Pass.GroupChange> change =
            Pass.GroupChange.between(group, catalog.volume(name).orElseThrow().groupId());
        mirror.run(
            new Pass(
                Pass.Purpose.LAST,
                name,
                target.volumeMode(),
                target.sizeBytes(),
                losses,
                change,
                OptionalLong.empty(),
                false),
            progress -> listener.copying(new MoveStep(claim.ref(), MovePhase.COPYING, progress)),
            () -> {});
      } finally {
        // Before anything waits for a target that may be gone.
        transfer.gate().remove();
      }
      mirror.unmount();
      catalog.atomically(() -> storeBound(asCopy, group));
    }
  }

  private void storeBound(VolumeSpec asCopy, OptionalInt group) {
    if (catalog.claim(claim.ref()).isPresent() || catalog.volume(asCopy.name()).isEmpty()) {
      throw changed(Key.claim(claim.ref()));
    }
    new Admission(volumes).store(manifests(claim));
    catalog.editVolume(
        asCopy.name(),
        volume -> {
          PersistentVolumes.setClaim(volume, claim.ref(), claim.uid());
          volume
              .withObjectProperty("spec")
              .put("persistentVolumeReclaimPolicy", destination.storageClass().reclaimPolicy());
          Destination.inheritGroup(group, volume);
        });
    catalog.editClaim(
        claim.ref(),
        stored -> {
          stored.withObjectProperty("metadata").put("uid", claim.uid());
          Statuses.setBound(stored, catalog.volume(asCopy.name()).orElseThrow());
          SourceMark.set(stored, asCopy);
        });
  }

  /** Refuses what is known not to work, and returns what the copy may go without. */
  private Set<FileFeature> allowedLosses(Volume origin, long sizeBytes) {
    if (origin.volumeMode() != claim.volumeMode()) {
      throw new InputException(
          ErrorKind.INVALID,
          "%s has volumeMode %s, so its copy cannot have %s"
              .formatted(source, origin.volumeMode(), claim.volumeMode()));
    }
    if (origin.volumeMode() == VolumeMode.BLOCK && claim.requestBytes() < sizeBytes) {
      throw new InputException(
          ErrorKind.OUT_OF_RANGE,
          "%s has %s, so its copy cannot have only %s"
              .formatted(source, Sizes.format(sizeBytes), claim.request()));
    }
    MoveRequest allowed =
        MoveRequest.to(claim.className()).allowLossOf(wanted.allowedLosses()).build();
    Losses losses = destination.losses(claim, origin);
    Optional<String> refusal = losses.refusal(allowed, allowed.className().orElseThrow());
    if (refusal.isPresent()) {
      throw new InputException(ErrorKind.UNSUPPORTED, refusal.get());
    }
    return losses.allowedBy(allowed);
  }

  private void refuseWriters(Volume volume) {
    List<String> writers = new VolumeUsers(volumes, volume).writers();
    if (!writers.isEmpty()) {
      throw new InputException(
          ErrorKind.IN_USE,
          "%s can be copied to class %s only while nothing can write to it: end %s, or take a snapshot and use --from-snapshot"
              .formatted(source, claim.className(), String.join(", ", writers)));
    }
  }

  private VolumeSpec withSource(VolumeSpec request) {
    return new CopySources(volumes).withSource(request, source);
  }

  private List<Manifest> manifests(ClaimObject last) {
    List<Manifest> all = new ArrayList<>(input.subList(0, input.size() - 1));
    all.add(ManifestReader.ofBuilt(Key.claim(last.ref()), last.json().deepCopy()));
    return all;
  }

  private static StorageException changed(Key key) {
    return ErrorKind.BUSY.error("%s was changed by another command; run this one again", key);
  }
}
