package io.davit.core.internal.audit;

import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.audit.Inventory.Entry;
import io.davit.core.internal.audit.Inventory.Work;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.local.LocalPlugin;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Reads a home's records. */
public record CatalogInventory(Catalog catalog, Davit runtime) implements Supplier<Inventory> {
  @Override
  public Inventory get() {
    List<VolumeSpec> unfinished = catalog.unfinished();
    List<VolumeObject> volumes = catalog.volumes();
    // A volume's own request still says where to look when its class has gone, or never existed.
    Map<List<Object>, VolumeSpec> places = new LinkedHashMap<>();
    Stream.of(
            catalog.classes().stream()
                .filter(one -> runtime.findPlugin(one.provisioner()).isPresent())
                .map(one -> one.specBuilder(one.name()).build()),
            unfinished.stream(),
            volumes.stream().flatMap(volume -> catalog.request(volume.name()).stream()),
            // Local volumes have one place, which needs no class to be found.
            runtime.findPlugin(LocalPlugin.ID).stream()
                .map(local -> VolumeSpec.builder("this home", local.id()).build()))
        .flatMap(specs -> specs)
        .forEach(spec -> places.putIfAbsent(List.of(spec.provisioner(), spec.parameters()), spec));
    return Inventory.of(
        List.copyOf(places.values()),
        unfinished.stream()
            .map(spec -> new Work(spec.name(), Optional.of(spec.provisioner())))
            .toList(),
        volumes,
        this::entry);
  }

  private Entry entry(VolumeObject volume) {
    return new Entry(
        PersistentVolumes.read(volume.json(), runtime),
        volume.className(),
        volume.isBeingDeleted(),
        catalog.owns(volume.name()));
  }
}
