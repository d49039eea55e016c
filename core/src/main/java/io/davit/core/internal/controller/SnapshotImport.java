package io.davit.core.internal.controller;

import io.davit.api.ErrorKind;
import io.davit.api.SecretUse;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.PluginNames;
import io.davit.core.internal.objects.SnapshotContentObject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds the snapshot of a content that has a handle, and no record that the controller wrote. */
record SnapshotImport(ReconcileContext context, SnapshotContentObject content) {
  /** Returns the snapshot once the back end has confirmed it, if the plugin can look. */
  Snapshot verified() {
    content.refuseNewerRecord();
    Optional<String> volume =
        context
            .volumesWith(content.driver(), handle())
            .map(ClusterState.VolumeState::name)
            .findAny();
    if (volume.isPresent()) {
      throw ErrorKind.INVALID.error(
          "%s is the handle of volume %s, not of a snapshot", handle(), volume.get());
    }
    return recorded()
        .filter(this::exists)
        .or(this::onBackEnd)
        .orElseThrow(
            () ->
                ErrorKind.NOT_FOUND.error(
                    "no StorageClass of the driver %s leads to a snapshot with the handle %s",
                    content.driver(), handle()));
  }

  /** Returns what this content, or another with its handle, has recorded. */
  Optional<Snapshot> recorded() {
    return content
        .snapshot()
        .or(
            () ->
                context.state().snapshots.contentsOf(handle()).stream()
                    .filter(other -> other.finished() && other.driver().equals(content.driver()))
                    .flatMap(other -> context.content(other.name()).stream())
                    .flatMap(other -> other.snapshot().stream())
                    .filter(snapshot -> snapshot.handle().equals(handle()))
                    .findFirst()
                    .map(content::withSecret));
  }

  /** Asks each class of the driver. One that fails matters only if no other has the snapshot. */
  Optional<Snapshot> onBackEnd() {
    List<StorageException> failures = new ArrayList<>();
    for (ClassObject storageClass : classes()) {
      try {
        VolumeSpec.Builder place = storageClass.specBuilder(storageClass.name());
        content.secret().ifPresent(ref -> place.secretRef(SecretUse.PROVISION, ref));
        Optional<Snapshot> found =
            context.volumes().snapshots().findOnBackEnd(place.build(), handle());
        if (found.isPresent()) {
          return found.map(this::ofThisDriver).map(content::withSecret);
        }
      } catch (StorageException e) {
        failures.add(
            e.in("cannot look for the snapshot with class \"" + storageClass.name() + "\""));
      }
    }
    if (!failures.isEmpty()) {
      throw failures.get(0);
    }
    return Optional.empty();
  }

  private String handle() {
    return content.handle().orElseThrow();
  }

  private boolean exists(Snapshot snapshot) {
    try {
      return context.volumes().snapshots().exists(snapshot);
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.UNSUPPORTED) {
        return true;
      }
      throw e;
    }
  }

  private List<ClassObject> classes() {
    Set<String> names = PluginNames.of(context.runtime(), content.driver());
    return context.state().classes.all().stream()
        .filter(one -> names.contains(one.provisioner()))
        .filter(
            one ->
                context.serves(one.provisioner())
                    || context.settings().takeOver().contains(one.provisioner()))
        .sorted(Comparator.comparing(ClassObject::name))
        .toList();
  }

  /** A plugin may name itself by its id, and a record is believed only with the driver's name. */
  private Snapshot ofThisDriver(Snapshot found) {
    Volume source = found.source();
    if (!found.handle().equals(handle())
        || !PluginNames.of(context.runtime(), content.driver()).contains(source.driver())) {
      throw ErrorKind.INVALID.error(
          "the snapshot must be imported with the driver %s and the handle %s",
          source.driver(), found.handle());
    }
    return found.toBuilder().source(source.toBuilder().driver(content.driver()).build()).build();
  }
}
