package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.PluginNames;
import io.davit.core.internal.objects.SnapshotClassObject;
import io.davit.core.internal.objects.SnapshotObject;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Chooses the class of a snapshot. One with no class is deleted with its object. */
record SnapshotClasses(Davit runtime, Collection<SnapshotClassObject> classes) {
  /** Returns the class that it names, or else the default class of its source's plugin. */
  Optional<SnapshotClassObject> of(SnapshotObject snapshot, Volume source) {
    String plugin = Provisioners.provisionerOf(source);
    Set<String> drivers = PluginNames.of(runtime, plugin);
    Optional<SnapshotClassObject> named = snapshot.className().map(this::named);
    if (named.isPresent()) {
      if (!drivers.contains(named.get().driver())) {
        throw ErrorKind.INVALID.error(
            "%s is for the driver %s, but the volume belongs to %s",
            Key.snapshotClass(named.get().name()), named.get().driver(), plugin);
      }
      return named;
    }
    List<SnapshotClassObject> defaults =
        classes.stream()
            .filter(each -> each.isDefault() && drivers.contains(each.driver()))
            .toList();
    if (defaults.size() > 1) {
      throw ErrorKind.INVALID.error(
          "the driver %s has several default snapshot classes (%s); name one",
          plugin,
          defaults.stream().map(SnapshotClassObject::name).collect(Collectors.joining(", ")));
    }
    return defaults.stream().findFirst();
  }

  private SnapshotClassObject named(String name) {
    return classes.stream()
        .filter(each -> each.name().equals(name))
        .findFirst()
        .orElseThrow(() -> CatalogVolumes.missing(Key.snapshotClass(name)));
  }
}
