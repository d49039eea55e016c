package io.davit.core.internal.catalog;

import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.PluginNames;
import io.davit.core.internal.objects.SnapshotClassObject;
import io.davit.core.internal.objects.SnapshotObject;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;

/** Chooses the class of a snapshot. One with no class is deleted with its object. */
record SnapshotClasses(Davit runtime, Collection<SnapshotClassObject> classes) {
  /** Returns the class that it names, or else the default class of its source's plugin. */
  Optional<SnapshotClassObject> of(SnapshotObject snapshot, Volume source) {
    String plugin = Provisioners.provisionerOf(source);
    Set<String> drivers = PluginNames.of(runtime, plugin);
    return SnapshotClassObject.choose(
        snapshot.className().map(this::named), classes, plugin, drivers);
  }

  private SnapshotClassObject named(String name) {
    return classes.stream()
        .filter(each -> each.name().equals(name))
        .findFirst()
        .orElseThrow(() -> CatalogVolumes.missing(Key.snapshotClass(name)));
  }
}
