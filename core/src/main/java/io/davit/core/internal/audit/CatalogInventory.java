package io.davit.core.internal.audit;

import io.davit.api.Parameter;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.audit.Comparison.Origin;
import io.davit.core.internal.audit.Inventory.Entry;
import io.davit.core.internal.audit.Inventory.Work;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.catalog.Place;
import io.davit.core.internal.catalog.StoredSnapshot;
import io.davit.core.internal.local.LocalPlugin;
import io.davit.core.internal.objects.Kind;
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
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Reads a home's records. */
public record CatalogInventory(Catalog catalog, Davit runtime) implements Supplier<Inventory> {
  @Override
  public Inventory get() {
    List<VolumeSpec> unfinished = catalog.unfinished();
    // A volume's own request still says where to look when its class has gone, or never existed.
    Map<List<Object>, VolumeSpec> places = new LinkedHashMap<>();
    Consumer<VolumeSpec> addPlace =
        spec -> places.putIfAbsent(List.of(spec.provisioner(), spec.parameters()), spec);
    catalog.classes().stream()
        .filter(one -> runtime.findPlugin(one.provisioner()).isPresent())
        .forEach(one -> addPlace.accept(one.specBuilder(one.name()).build()));
    unfinished.forEach(addPlace);
    Inventory volumes =
        Inventory.of(
            List.of(),
            unfinished.stream()
                .map(spec -> new Work(spec.name(), Optional.of(spec.provisioner())))
                .toList(),
            catalog.stream(Kind.VOLUME).map(VolumeObject::new),
            volume -> {
              Optional<VolumeSpec> request = requestOf(volume);
              request.ifPresent(addPlace);
              return entry(volume, request.isPresent());
            });
    List<StoredSnapshot> snapshots = catalog.snapshots().all();
    for (StoredSnapshot snapshot : snapshots) {
      snapshot.request().map(old -> following(old, snapshot.source())).ifPresent(addPlace);
    }
    // The home's local volumes need no class to be found.
    runtime
        .findPlugin(LocalPlugin.ID)
        .map(local -> VolumeSpec.builder("this home", local.id()).build())
        .ifPresent(addPlace);
    return volumes
        .withPlaces(List.copyOf(places.values()))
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

  /** The whole record is read again only for the few volumes that no listing confirms. */
  private Entry entry(VolumeObject object, boolean owned) {
    Volume volume = PersistentVolumes.read(object.json(), runtime);
    String name = volume.name();
    String handle = volume.handle();
    return new Entry(
        name,
        handle,
        Origin.of(volume),
        object.className().intern(),
        object.isBeingDeleted(),
        owned,
        () ->
            catalog
                .volume(name)
                .map(now -> PersistentVolumes.read(now.json(), runtime))
                .filter(now -> now.handle().equals(handle)));
  }
}
