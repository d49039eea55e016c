package io.davit.csi;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.UnclaimedVolumes;
import io.davit.csi.wire.CsiTopology;
import io.davit.csi.wire.TopologyRequirement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Where a driver's node and volumes are, in CSI's terms. */
record DriverTopology(Driver driver) {
  private static final Duration LIMIT = Duration.ofSeconds(30);

  /** Without this, a client neither sends places nor is told any. */
  boolean isOffered() {
    return !driver.segments().isEmpty()
        || driver.info().isNodeLocal()
        || driver.can(Capability.LOCATE_NODE);
  }

  Optional<Topology> ofThisNode() {
    if (!isOffered()) {
      return Optional.empty();
    }
    Map<String, String> segments = new HashMap<>(driver.segments());
    driver
        .runtime()
        .withTimeout(LIMIT)
        .node()
        .topology(driver.id())
        .ifPresent(own -> own.segments().forEach((key, value) -> add(segments, key, value)));
    return Optional.of(Topology.of(segments));
  }

  /** Fails if the plugin puts this node elsewhere than the administrator does. */
  void refuseContradiction() {
    try {
      ofThisNode();
    } catch (StorageException e) {
      // A plugin that cannot tell yet is asked again with each NodeGetInfo.
      if (e.kind() == ErrorKind.INVALID) {
        throw e;
      }
    }
  }

  /** Returns the request with the client's places. A node-local plugin needs only be in one. */
  VolumeSpec addTo(VolumeSpec spec, TopologyRequirement requirement, UnclaimedVolumes volumes) {
    if (!isOffered()) {
      return spec;
    }
    List<Topology> requisite = read("requisite", requirement.getRequisiteList());
    List<Topology> preferred = read("preferred", requirement.getPreferredList());
    if (!requisite.isEmpty() && !requisite.containsAll(preferred)) {
      throw ErrorKind.INVALID.error(
          "accessibility_requirements: each preferred topology must also be a requisite one");
    }
    if (!driver.info().isNodeLocal()) {
      return spec.toBuilder().requisiteTopologies(requisite).preferredTopologies(preferred).build();
    }
    Topology here = ofThisNode().orElseThrow();
    if (!requisite.isEmpty()
        && requisite.stream().noneMatch(place -> place.includes(here.segments()))) {
      ErrorKind kind =
          volumes.findByName(spec.name()).isPresent()
              ? ErrorKind.ALREADY_EXISTS
              : ErrorKind.NO_ROOM;
      throw kind.error(
          "volume %s can only be on this node, %s, which no requisite topology includes",
          spec.name(), here);
    }
    return spec;
  }

  List<CsiTopology> of(Volume volume) {
    if (!isOffered()) {
      return List.of();
    }
    List<Topology> places =
        driver.info().isNodeLocal() ? ofThisNode().stream().toList() : volume.accessibleFrom();
    return places.stream().map(DriverTopology::write).toList();
  }

  static CsiTopology write(Topology place) {
    return CsiTopology.newBuilder().putAllSegments(place.segments()).build();
  }

  private static List<Topology> read(String field, List<CsiTopology> places) {
    try {
      return places.stream().map(place -> Topology.of(place.getSegmentsMap())).distinct().toList();
    } catch (StorageException e) {
      throw e.in("accessibility_requirements." + field);
    }
  }

  private void add(Map<String, String> segments, String key, String value) {
    String given = segments.put(key, value);
    if (given != null && !given.equals(value)) {
      throw ErrorKind.INVALID.error(
          "--topology says %s=%s, but plugin %s says %s", key, given, driver.id(), value);
    }
  }
}
