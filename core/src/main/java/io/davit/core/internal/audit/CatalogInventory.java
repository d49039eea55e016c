package io.davit.core.internal.audit;

import io.davit.api.Parameter;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.audit.Inventory.Entry;
import io.davit.core.internal.audit.Inventory.Work;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.catalog.Place;
import io.davit.core.internal.catalog.StoredSnapshot;
import io.davit.core.internal.local.LocalPlugin;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.overrides.ClassNeeds;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a home's records. */
public record CatalogInventory(Catalog catalog, Davit runtime) implements Supplier<Inventory> {
  @Override
  public Inventory get() {
    List<VolumeSpec> unfinished = catalog.unfinished();
    List<VolumeObject> volumes = catalog.volumes();
    List<StoredSnapshot> snapshots = catalog.snapshots().all();
    // A volume's own request still says where to look when its class has gone, or never existed.
    Map<List<Object>, VolumeSpec> places = new LinkedHashMap<>();
    Stream.of(
            catalog.classes().stream()
                .filter(one -> runtime.findPlugin(one.provisioner()).isPresent())
                .map(one -> one.specBuilder(one.name()).build()),
            unfinished.stream(),
            volumes.stream().flatMap(volume -> requestOf(volume).stream()),
            snapshots.stream()
                .flatMap(
                    snapshot ->
                        snapshot.request().map(old -> following(old, snapshot.source())).stream()),
            // The home's local volumes need no class to be found.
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
            this::entry)
        .withGaps(catalog.openMoves().stream().map(Observation::of).toList())
        .withFormerPlaces(formerPlaces(places.values()))
        .withSnapshots(inventoryOf(snapshots));
  }

  private Optional<VolumeSpec> requestOf(VolumeObject volume) {
    return catalog
        .request(volume.name())
        .map(old -> following(old, PersistentVolumes.readCsi(volume.json())));
  }

  /** A request names the server as it was then, and overrides say where that is now. */
  private VolumeSpec following(VolumeSpec request, Volume volume) {
    try {
      return ClassNeeds.following(request, volume, runtime);
    } catch (StorageException reportedByTheAudit) {
      return request;
    }
  }

  private SnapshotInventory inventoryOf(List<StoredSnapshot> rows) {
    SnapshotInventory inventory = new SnapshotInventory();
    for (StoredSnapshot row : rows) {
      String name = row.ref().toString();
      boolean leaving =
          catalog.snapshot(row.ref()).map(SnapshotObject::isBeingDeleted).orElse(true);
      row.taken()
          .ifPresentOrElse(
              taken -> inventory.addOwn(name, taken, leaving),
              () -> inventory.unfinished().put(row.key(), name));
    }
    inventory.addDirect(runtime);
    return inventory;
  }

  /** Leaves out a place that is in use again, whose remembered key may be out of date. */
  private List<Place> formerPlaces(Collection<VolumeSpec> inUse) {
    Set<List<Object>> covered = inUse.stream().map(this::withoutKeys).collect(Collectors.toSet());
    return catalog.places().all().stream()
        .filter(place -> !covered.contains(withoutKeys(place.request())))
        .filter(place -> place.holdsData() || canList(place.request()))
        .toList();
  }

  private boolean canList(VolumeSpec place) {
    return runtime
        .findPlugin(place.provisioner())
        .filter(plugin -> plugin.capabilities().contains(Capability.LIST))
        .isPresent();
  }

  private List<Object> withoutKeys(VolumeSpec place) {
    Optional<PluginStatus> plugin = runtime.findPlugin(place.provisioner());
    Map<String, String> parameters = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    parameters.putAll(place.parameters());
    plugin.stream()
        .flatMap(status -> status.info().parameters().stream())
        .filter(Parameter::isSecret)
        .forEach(key -> parameters.remove(key.name()));
    return List.of(plugin.map(PluginStatus::id).orElse(place.provisioner()), parameters);
  }

  private Entry entry(VolumeObject volume) {
    return new Entry(
        PersistentVolumes.read(volume.json(), runtime),
        volume.className(),
        volume.isBeingDeleted(),
        catalog.owns(volume.name()));
  }
}
