package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.controller.PolledRooms.Site;
import io.davit.core.internal.objects.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * The controller's CSIStorageCapacity objects and its plugins' CSIDrivers, as they were last read
 * or written. A write that would change nothing is not sent. One thread uses it.
 */
final class CapacityObjects {
  private static final String DRIVER = "csi.storage.k8s.io/drivername";
  private static final String MANAGED_BY = "csi.storage.k8s.io/managed-by";
  private static final String DAVIT = "davit";
  private static final String LARGEST = "maximumVolumeSize";
  private static final String AVAILABLE = "capacity";

  private final ClusterApi api;
  private final String namespace;
  private final Map<String, ObjectNode> objects = new HashMap<>();
  private final Map<String, Optional<ObjectNode>> drivers = new HashMap<>();

  /** Lists the objects. A driver is read at first need. */
  static CapacityObjects read(ClusterApi api, String namespace) {
    return advising(
        "the controller's role lacks csistoragecapacities, so upgrade the chart",
        () -> new CapacityObjects(api, namespace));
  }

  private CapacityObjects(ClusterApi api, String namespace) {
    this.api = api;
    this.namespace = namespace;
    for (ObjectNode object : api.list(ApiResource.CAPACITY, namespace)) {
      if (Meta.label(object, MANAGED_BY).equals(Optional.of(DAVIT))) {
        objects.put(Meta.name(object), object);
      }
    }
  }

  /** The name follows from the fields that cannot change, so no pair ever gets two objects. */
  static String name(String driver, String className, Site site) {
    String place = site.place().map(Topology::toString).orElse("");
    return Names.safe(className, 40)
        + "-"
        + Names.digest(driver + " " + className + " " + place, 12);
  }

  /** Returns the drivers that have objects. */
  Set<String> drivers() {
    return objects.values().stream().map(CapacityObjects::driverOf).collect(Collectors.toSet());
  }

  boolean hasCsiDriver(String driver) {
    return csiDriver(driver).isPresent();
  }

  void put(String driver, String className, RoomOffer offer) {
    String name = name(driver, className, offer.site());
    OptionalLong largest = OptionalLong.of(offer.largestBytes());
    // The driver owns it, so that it goes when Davit is uninstalled.
    ObjectNode owner =
        Json.object()
            .put("apiVersion", ApiResource.CSI_DRIVER.apiVersion())
            .put("kind", ApiResource.CSI_DRIVER.toString())
            .put("name", driver)
            .put("uid", Meta.uid(csiDriver(driver).orElseThrow()));
    ObjectNode old = objects.get(name);
    if (old != null
        && bytes(old, LARGEST).equals(largest)
        && bytes(old, AVAILABLE).equals(offer.availableBytes())
        && old.at("/metadata/ownerReferences/0/uid").equals(owner.path("uid"))) {
      return;
    }
    ObjectNode object = ApiResource.CAPACITY.object(namespace, name);
    object.withObjectProperty("metadata").putArray("ownerReferences").add(owner);
    object.put(LARGEST, Sizes.format(offer.largestBytes()));
    offer.availableBytes().ifPresent(bytes -> object.put(AVAILABLE, Sizes.format(bytes)));
    if (old == null) {
      object.withObject("/metadata/labels").put(DRIVER, driver).put(MANAGED_BY, DAVIT);
      // An empty selector means every node, and a missing one means none.
      ObjectNode nodes = object.put("storageClassName", className).putObject("nodeTopology");
      offer
          .site()
          .place()
          .ifPresent(place -> nodes.set("matchLabels", Json.object(place.segments())));
      objects.put(name, api.create(ApiResource.CAPACITY, object));
    } else {
      object.putIfAbsent(AVAILABLE, object.nullNode());
      objects.put(name, api.patch(ApiResource.CAPACITY, old, object));
    }
  }

  void removeAllBut(String driver, Predicate<JsonNode> kept) {
    for (ObjectNode object : List.copyOf(objects.values())) {
      if (driverOf(object).equals(driver) && !kept.test(object)) {
        api.delete(ApiResource.CAPACITY, namespace, Meta.name(object));
        objects.remove(Meta.name(object));
      }
    }
  }

  /** Tells the scheduler whether to heed a driver's objects. */
  void setHeeded(String driver, boolean heeded) {
    Optional<ObjectNode> found = csiDriver(driver);
    if (found.isPresent() && found.get().at("/spec/storageCapacity").asBoolean() != heeded) {
      ObjectNode patch = Json.object();
      patch.putObject("spec").put("storageCapacity", heeded);
      ObjectNode stored =
          advising(
              "the controller's role covers only the chart's CSIDrivers, so delete one that was made by hand, and list it in extraPlugins.drivers",
              () -> api.patchIfUnchanged(ApiResource.CSI_DRIVER, found.get(), patch));
      drivers.put(driver, Optional.of(stored));
    }
  }

  /** Says what to do if a request is forbidden. */
  private static <T> T advising(String advice, Supplier<T> request) {
    try {
      return request.get();
    } catch (StorageException e) {
      throw e.kind() == ErrorKind.DENIED ? e.in(advice) : e;
    }
  }

  private Optional<ObjectNode> csiDriver(String driver) {
    return drivers.computeIfAbsent(driver, name -> api.find(ApiResource.CSI_DRIVER, "", name));
  }

  private static String driverOf(JsonNode object) {
    return Meta.label(object, DRIVER).orElse("");
  }

  private static OptionalLong bytes(JsonNode object, String field) {
    return Json.text(object.path(field)).stream().mapToLong(ClusterState::bytes).findAny();
  }
}
