package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.ProvisionResult;
import io.davit.api.Topology;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.support.Topologies;
import java.util.List;

/** The rule by which a request and its plugin's result give the places of a new volume. */
final class VolumePlaces {
  private VolumePlaces() {}

  /** Returns the places that both allow, and refuses a result that lies outside the request's. */
  static List<Topology> of(VolumeSpec spec, ProvisionResult result) {
    List<Topology> named = result.accessibleFrom();
    List<Topology> requisite = spec.requisiteTopologies();
    if (named.isEmpty() && result.node().isPresent()) {
      return List.of();
    }
    if (!Topologies.overlap(named, requisite)) {
      throw ErrorKind.NO_ROOM.error(
          "the back end has put volume %s in %s, but it is needed in %s",
          spec.name(), Topologies.describe(named), Topologies.describe(requisite));
    }
    return Topologies.common(named, requisite);
  }
}
