package io.davit.csi;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.csi.wire.GetCapacityRequest;
import io.davit.csi.wire.GetCapacityResponse;
import io.davit.csi.wire.VolumeCapability;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Answers GetCapacity. */
record CapacityCalls(Driver driver, PoolWatch watch) {
  private static final List<String> SECRET_KEYS =
      List.of("csi.storage.k8s.io/provisioner-secret-name", "csi.storage.k8s.io/secret-name");

  GetCapacityResponse answer(GetCapacityRequest request) {
    Optional<Topology> place = placeOf(request);
    if (!request.getVolumeCapabilitiesList().stream().allMatch(this::isOffered)
        || place.filter(this::leavesOutTheOnlyNode).isPresent()) {
      return response(0, 0);
    }
    Map<String, String> parameters = request.getParametersMap();
    VolumeSpec spec =
        VolumeSpec.builder("room", driver.name())
            .parameters(parameters)
            .preferredTopologies(place.stream().toList())
            .build();
    try {
      List<Room> rooms = driver.runtime().room(spec);
      watch.add(parameters);
      return rooms.isEmpty()
          ? response(0, 0)
          : response(
              Room.availableIn(rooms).orElse(0), Room.largestIn(rooms).orElse(Long.MAX_VALUE));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.UNSUPPORTED && !mayBeIncomplete(parameters)) {
        throw e;
      }
      // After an error the scheduler would place none of the class's claims.
      return response(0, Long.MAX_VALUE);
    }
  }

  /** CSI lets a client leave the parameters out, and this call has no field for its Secret. */
  private static boolean mayBeIncomplete(Map<String, String> parameters) {
    return parameters.isEmpty() || SECRET_KEYS.stream().anyMatch(parameters::containsKey);
  }

  /** Always gives the largest size, since the scheduler would else take the room for one. */
  private static GetCapacityResponse response(long availableBytes, long largestBytes) {
    return GetCapacityResponse.newBuilder()
        .setAvailableCapacity(availableBytes)
        .setMaximumVolumeSize(GetCapacityResponse.Size.newBuilder().setValue(largestBytes))
        .build();
  }

  private static Optional<Topology> placeOf(GetCapacityRequest request) {
    try {
      return Optional.of(request.getAccessibleTopology().getSegmentsMap())
          .filter(segments -> !segments.isEmpty())
          .map(Topology::of);
    } catch (StorageException e) {
      throw e.in("accessible_topology");
    }
  }

  private boolean leavesOutTheOnlyNode(Topology place) {
    return driver.info().isNodeLocal()
        && !place.includes(driver.topology().ofThisNode().orElseThrow().segments());
  }

  private boolean isOffered(VolumeCapability capability) {
    // Some releases of external-provisioner send one with no mode, which stands for any.
    if (capability.getAccessMode().getMode() == VolumeCapability.Mode.UNKNOWN) {
      return true;
    }
    Access access = Access.of(capability);
    return driver.info().accessModes().contains(access.accessMode())
        && driver.info().volumeModes().contains(access.volumeMode());
  }
}
