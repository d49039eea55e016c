package io.davit.core.internal.overrides;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.internal.Spelling;
import io.davit.core.Davit;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.overrides.OverrideStore.Source;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** The volumes and snapshots that a request names. */
final class OverrideSelection {
  static final String SNAPSHOT = "snapshot/";

  final List<VolumeObject> volumes = new ArrayList<>();

  /** Those that follow no selected volume. */
  final List<Source> snapshots = new ArrayList<>();

  private final Davit runtime;
  private final List<VolumeObject> allVolumes;
  private final List<Source> allSnapshots;

  OverrideSelection(Davit runtime, OverrideStore store) {
    this.runtime = runtime;
    allVolumes = store.volumes();
    allSnapshots = store.snapshots();
  }

  void addNamed(String name) {
    List<Source> named =
        allSnapshots.stream().filter(one -> name.equals(SNAPSHOT + one.name())).toList();
    snapshots.addAll(named);
    if (named.isEmpty()) {
      volumes.add(
          allVolumes.stream()
              .filter(one -> one.name().equals(name))
              .findAny()
              .orElseThrow(() -> missing(name)));
    }
  }

  void addClass(String name, List<ClassObject> classes, Consumer<String> notes) {
    allVolumes.stream().filter(one -> one.className().equals(name)).forEach(volumes::add);
    Set<Map<String, String>> places = new HashSet<>();
    volumes.forEach(one -> places.add(read(one).place()));
    Set<String> handles = allVolumes.stream().map(VolumeObject::handle).collect(Collectors.toSet());
    Set<String> drivers = new HashSet<>();
    volumes.forEach(one -> one.driver().ifPresent(drivers::add));
    classes.stream()
        .filter(one -> one.name().equals(name))
        .forEach(one -> drivers.add(one.provisioner()));
    for (Source orphan : allSnapshots) {
      if (handles.contains(orphan.volume().handle())) {
        continue;
      }
      if (orphan.className().equals(Optional.of(name))) {
        snapshots.add(orphan);
      } else if (orphan.className().isEmpty() && drivers.contains(orphan.volume().driver())) {
        // Its record does not name a class, but holds what the class's volumes have in common.
        if (places.contains(Overridable.of(orphan.volume(), runtime).place())) {
          snapshots.add(orphan);
        } else {
          notes.accept(
              "%s%s is left out: its volume has gone, and its class is not known. To change it, give that name"
                  .formatted(SNAPSHOT, orphan.name()));
        }
      }
    }
    if (volumes.isEmpty() && snapshots.isEmpty()) {
      List<String> names = classes.stream().map(ClassObject::name).toList();
      if (!names.contains(name)) {
        throw new StorageException(ErrorKind.INVALID, Spelling.unknown("class", name, names));
      }
      notes.accept("class " + name + " has no volumes");
    }
  }

  Overridable read(VolumeObject object) {
    try {
      return Overridable.of(PersistentVolumes.read(object.json(), runtime), runtime);
    } catch (StorageException e) {
      throw e.in("volume " + object.name());
    }
  }

  List<Source> snapshotsOf(Volume volume) {
    return allSnapshots.stream()
        .filter(one -> one.volume().handle().equals(volume.handle()))
        .filter(one -> one.volume().driver().equals(volume.driver()) && !snapshots.contains(one))
        .toList();
  }

  /** Returns the volumes of these drivers and in-tree sources that are not selected. */
  List<Volume> others() {
    Set<String> names = volumes.stream().map(VolumeObject::name).collect(Collectors.toSet());
    Set<String> sources =
        volumes.stream().map(OverrideSelection::sourceOf).collect(Collectors.toSet());
    List<Volume> others = new ArrayList<>();
    for (VolumeObject one : allVolumes) {
      if (!names.contains(one.name()) && sources.contains(sourceOf(one))) {
        try {
          others.add(PersistentVolumes.read(one.json(), runtime));
        } catch (StorageException unreadable) {
          // It must not stand in the way of another's repair.
        }
      }
    }
    return others;
  }

  private static String sourceOf(VolumeObject volume) {
    return volume.driver().orElseGet(() -> volume.sourceFields().toString());
  }

  private StorageException missing(String name) {
    String hint =
        allVolumes.stream()
            .filter(one -> one.is(Phase.BOUND) && ("/" + one.claimKey()).endsWith("/" + name))
            .findFirst()
            .map(one -> "; claim %s has the volume %s".formatted(one.claimKey(), one.name()))
            .orElse("");
    return ErrorKind.INVALID.error(
        "there is no %s%.253s%s", name.startsWith(SNAPSHOT) ? "" : "volume ", name, hint);
  }
}
