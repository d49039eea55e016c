package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Volumes;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.lifecycle.Attempt;
import io.davit.core.internal.lifecycle.Polling;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.SnapshotClassObject;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Optional;
import java.util.function.Supplier;

/** Takes snapshots under the catalog's intents. No lock is held between two tries. */
final class SnapshotTaker {
  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final CopySources sources;
  private final SnapshotReclaimer reclaimer;
  private final Volumes view;
  private final ClaimsListener listener;

  SnapshotTaker(CatalogVolumes volumes, Volumes view, ClaimsListener listener) {
    this.volumes = volumes;
    this.view = view;
    this.listener = listener;
    catalog = volumes.catalog();
    sources = new CopySources(volumes);
    reclaimer = new SnapshotReclaimer(volumes, view, listener);
  }

  /** Takes the snapshot of a stored VolumeSnapshot, or notes on it why that has failed. */
  Snapshot toTheEnd(ObjectRef ref) {
    return Polling.toTheEnd(() -> volumes.locked(Key.snapshot(ref), () -> tryAndNote(ref)));
  }

  /** Makes one try for a CSI client. */
  Snapshot byName(Volume source, String name, String namespace) {
    view.snapshots().validate(source);
    String plugin = sources.pluginOf(source);
    return reclaimer.withCsiName(
        plugin,
        name,
        () -> {
          Supplier<Optional<StoredSnapshot>> stored =
              () -> catalog.snapshots().byCsiName(plugin, name);
          stored.get().ifPresent(reclaimer::retireIfAbandoning);
          StoredSnapshot row = stored.get().orElseGet(() -> begin(source, name, namespace));
          if (!row.source().handle().equals(source.handle())) {
            throw ErrorKind.ALREADY_EXISTS.error(
                "snapshot %s is of volume %s: choose another name", name, row.source().name());
          }
          return volumes.locked(Key.snapshot(row.ref()), () -> tryOnce(row.ref()));
        });
  }

  /** Returns the line that tells of a snapshot. An old one must not pass for new. */
  static String outcome(ObjectRef ref, Snapshot taken, boolean wasTaken) {
    return SnapshotObject.outcome(ref, Statuses.time(taken.takenAt()), taken.sizeBytes(), wasTaken);
  }

  private Snapshot tryAndNote(ObjectRef ref) {
    try {
      return tryOnce(ref);
    } catch (StorageException failure) {
      try {
        catalog.editSnapshot(ref, object -> Statuses.setNotTaken(object, failure.getMessage()));
      } catch (StorageException also) {
        failure.addSuppressed(also);
      }
      throw failure;
    }
  }

  private Snapshot tryOnce(ObjectRef ref) {
    live(ref);
    catalog.snapshots().find(ref).ifPresent(reclaimer::retireIfAbandoning);
    StoredSnapshot row = catalog.snapshots().find(ref).orElseGet(() -> begin(live(ref)));
    return row.named().orElseGet(() -> finish(row));
  }

  private Snapshot finish(StoredSnapshot row) {
    Attempt<Snapshot> attempt = new CatalogSnapshotIntent(volumes, row).runner(view).finish();
    if (attempt instanceof Attempt.Failed<Snapshot> failed) {
      failed.cleanUp().ifPresent(cleanUp -> reclaimer.setLeftoverAside(row, cleanUp));
    }
    Snapshot taken = attempt.orThrow();
    catalog.atomically(
        () -> {
          catalog.snapshots().finish(row.key(), taken);
          catalog.editSnapshot(row.ref(), object -> Statuses.setTaken(object, taken));
        });
    return taken.toBuilder().name(row.name()).build();
  }

  private StoredSnapshot begin(SnapshotObject object) {
    String key = StoredSnapshot.newKey();
    ObjectRef claim = object.claim().orElseThrow();
    Volume volume = sources.volumeOf(claim);
    view.snapshots().validate(volume);
    new Transfers(volumes, listener::notice).admitUserOf(new ClaimBinder(volumes).bound(claim));
    Optional<SnapshotClassObject> chosen =
        new SnapshotClasses(volumes.runtime(), catalog.snapshotClasses()).of(object, volume);
    Volume.Builder source = volume.toBuilder();
    chosen
        .flatMap(each -> each.secret(object.ref(), key))
        .ifPresent(secret -> source.secretRef(SecretUse.PROVISION, secret));
    StoredSnapshot row =
        new StoredSnapshot(
            key,
            object.ref(),
            Optional.empty(),
            sources.pluginOf(volume),
            source.build(),
            catalog.request(volume.name()),
            chosen.filter(each -> each.deletionPolicy().equals(VolumeObject.RETAIN)).isPresent(),
            Optional.empty());
    catalog.atomically(
        () -> {
          sources.confirm(volume);
          if (!live(object.ref()).json().path("spec").equals(object.json().path("spec"))
              || catalog
                  .claim(claim)
                  .flatMap(ClaimObject::volumeName)
                  .filter(volume.name()::equals)
                  .isEmpty()) {
            throw ErrorKind.BUSY.error(
                "%s or its claim was changed by another command; run this one again",
                Key.snapshot(object.ref()));
          }
          catalog.snapshots().begin(row);
          chosen.ifPresent(
              each ->
                  catalog.editSnapshot(
                      object.ref(),
                      stored ->
                          stored
                              .withObjectProperty("spec")
                              .put("volumeSnapshotClassName", each.name())));
        });
    return row;
  }

  /** A CSI client's snapshot gets an object too, so that people can see it and delete it. */
  private StoredSnapshot begin(Volume source, String name, String namespace) {
    String key = StoredSnapshot.newKey();
    ObjectRef ref = ObjectRef.of(namespace, key);
    StoredSnapshot row =
        new StoredSnapshot(
            key,
            ref,
            Optional.of(name),
            sources.pluginOf(source),
            source,
            catalog.request(source.name()),
            false,
            Optional.empty());
    ObjectNode object = Statuses.created(Key.snapshot(ref).newObject());
    object.withObjectProperty("metadata").putObject("annotations").put("davit.io/csi-name", name);
    object.putObject("spec").putObject("source").put("volumeSnapshotContentName", key);
    Statuses.setNotTaken(object);
    catalog.atomically(
        () -> {
          sources.confirm(source);
          catalog.put(Key.snapshot(ref), object, Json.object());
          catalog.snapshots().begin(row);
        });
    return row;
  }

  private SnapshotObject live(ObjectRef ref) {
    Key key = Key.snapshot(ref);
    SnapshotObject object = catalog.snapshot(ref).orElseThrow(() -> CatalogVolumes.missing(key));
    if (object.isBeingDeleted()) {
      throw ErrorKind.BUSY.error(
          "%s is being deleted; if that was cut short, delete it again", key);
    }
    return object;
  }
}
