package io.davit.core.internal.audit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.Finding;
import io.davit.core.internal.audit.Inventory.Entry;
import io.davit.core.internal.audit.Inventory.Work;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.clustermoves.MoveReports;
import io.davit.core.internal.loading.OtherDrivers;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads a cluster's records.
 *
 * @param namespace the controller's, where its unfinished work is; {@code ""} to look in all
 */
public record ClusterInventory(ClusterApi api, Davit runtime, String namespace)
    implements Supplier<Inventory> {

  @Override
  public Inventory get() {
    List<Work> unfinished = intents().stream().map(ClusterInventory::work).toList();
    List<VolumeObject> volumes =
        api.list(ApiResource.VOLUME, "").stream()
            .filter(this::isOurs)
            .map(VolumeObject::new)
            .toList();
    List<ClassObject> classes =
        api.list(ApiResource.CLASS, "").stream().map(ClassObject::new).toList();
    List<VolumeSpec> places =
        classes.stream()
            .filter(one -> runtime.findPlugin(one.provisioner()).isPresent())
            .filter(one -> !OtherDrivers.includes(one.provisioner()) || isTakenOver(one, volumes))
            .map(this::requestOf)
            .toList();
    return Inventory.of(
            places, unfinished, withoutTwinsOfMoves(volumes).stream(), ClusterInventory::entry)
        .withGaps(Stream.concat(deletedClasses(volumes, classes).stream(), moves()).toList())
        .withSnapshots(new ClusterSnapshots(api, runtime, namespace).read());
  }

  /** A node-local class's places tell which of the nodes have to answer for it. */
  private VolumeSpec requestOf(ClassObject storageClass) {
    VolumeSpec.Builder request = storageClass.specBuilder(storageClass.name());
    try {
      if (runtime.plugin(storageClass.provisioner()).info().isNodeLocal()) {
        request.requisiteTopologies(storageClass.allowedTopologies());
      }
    } catch (StorageException invalidPlaces) {
      // Then every node has to.
    }
    return request.build();
  }

  private Stream<Finding> moves() {
    Stream.Builder<Finding> found = Stream.builder();
    new MoveReports(api)
        .open(
            namespace,
            (name, why) ->
                found.add(new Observation(Finding.Verdict.UNREACHABLE, "", name, "", why, false)))
        .forEach(move -> found.add(Observation.of(move)));
    return found.build();
  }

  /** A swap gives a volume its next object before it removes the last, and marks them both. */
  private static List<VolumeObject> withoutTwinsOfMoves(List<VolumeObject> volumes) {
    Set<List<String>> seen = new HashSet<>();
    List<VolumeObject> single = new ArrayList<>();
    for (VolumeObject volume : volumes) {
      Optional<String> move = volume.annotation(WellKnownNames.MOVE);
      if (move.isEmpty()
          || seen.add(List.of(move.get(), volume.driver().orElse(""), volume.handle()))) {
        single.add(volume);
      }
    }
    return single;
  }

  /** A PersistentVolume lacks its class's parameters, so nothing says where to list any more. */
  private List<Finding> deletedClasses(List<VolumeObject> volumes, List<ClassObject> classes) {
    Set<String> existing = classes.stream().map(ClassObject::name).collect(Collectors.toSet());
    return volumes.stream()
        .filter(volume -> WellKnownNames.isOwned(volume.json(), runtime.installationId()))
        .filter(volume -> !volume.className().isEmpty() && !existing.contains(volume.className()))
        .<Finding>map(
            volume ->
                new Observation(
                    Finding.Verdict.UNCHECKED,
                    volume
                        .provisionedBy()
                        .flatMap(runtime::findPlugin)
                        .map(PluginStatus::id)
                        .orElse(""),
                    "class " + volume.className(),
                    "",
                    "it has been deleted; create it again to have its back end searched for unreferenced volumes",
                    false))
        .distinct()
        .toList();
  }

  /** A tenant could forge an intent in their namespace, so nothing that one names is contacted. */
  private List<ObjectNode> intents() {
    if (!namespace.isEmpty()
        && api.find(ApiResource.LEASE, namespace, WellKnownNames.LEASE).isEmpty()) {
      throw ErrorKind.NOT_FOUND.error("no controller has run in the namespace %s", namespace);
    }
    return StoredIntent.configMaps(api, namespace);
  }

  private static boolean isTakenOver(ClassObject storageClass, List<VolumeObject> ours) {
    return ours.stream().anyMatch(volume -> volume.className().equals(storageClass.name()));
  }

  private boolean isOurs(JsonNode volume) {
    return WellKnownNames.isOwned(volume, runtime.installationId())
        || Json.text(volume.at("/spec/csi/driver"))
            .filter(driver -> !OtherDrivers.includes(driver))
            .flatMap(runtime::findPlugin)
            .isPresent();
  }

  private static Work work(JsonNode configMap) {
    String name = "ConfigMap " + Meta.key(configMap);
    try {
      return new Work(name, Optional.of(StoredIntent.read(configMap).spec().provisioner()));
    } catch (StorageException unreadable) {
      return new Work(name, Optional.empty());
    }
  }

  private static Entry entry(VolumeObject volume) {
    boolean leaving = volume.reclaimPolicy().equals(VolumeObject.DELETE) && volume.isReleased();
    return new Entry(PersistentVolumes.readCsi(volume.json()), volume.className(), leaving, false);
  }
}
