package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.Topology;
import io.davit.core.Capability;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.objects.NodeFacts;
import io.davit.core.internal.support.Topologies;
import java.util.List;
import java.util.Map;

/**
 * Keeps a claim's volume within reach of this machine. The machine has few labels, so only one that
 * it has can rule a place out.
 */
final class MachinePlace {
  private MachinePlace() {}

  /** Fails if the machine's name is not among a request's places. Asks no plugin. */
  static void check(VolumeSpec request, Davit runtime) {
    Map<String, String> labels = NodeFacts.named(runtime.nodeName()).labels();
    if (!Topologies.mayInclude(request.requisiteTopologies(), labels)) {
      throw leftOut(request, runtime.nodeName());
    }
  }

  /** Returns a claim's request with the place that its plugin gives this machine, if any. */
  static VolumeSpec narrow(VolumeSpec request, Davit runtime) {
    if (request.claimUid().isEmpty()) {
      return request;
    }
    check(request, runtime);
    if (!runtime.plugin(request.provisioner()).capabilities().contains(Capability.LOCATE_NODE)) {
      return request;
    }
    List<Topology> here = runtime.node().topology(request.provisioner()).stream().toList();
    if (!Topologies.overlap(request.requisiteTopologies(), here)) {
      throw leftOut(request, Topologies.describe(here));
    }
    List<Topology> places = Topologies.common(request.requisiteTopologies(), here);
    return request.toBuilder().requisiteTopologies(places).preferredTopologies(places).build();
  }

  private static RuntimeException leftOut(VolumeSpec request, String machine) {
    return ErrorKind.INVALID.error(
        "class %s allows only %s, which leaves out this machine (%s)",
        request.className().orElse(""),
        Topologies.describe(request.requisiteTopologies()),
        machine);
  }
}
