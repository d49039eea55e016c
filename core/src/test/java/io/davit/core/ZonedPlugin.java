package io.davit.core;

import io.davit.api.NodeLocator;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Request;
import io.davit.api.StoragePlugin;
import io.davit.api.Topology;
import io.davit.api.VolumeRequest;

/** Its node is in zone b. It makes a volume in the first preferred zone, and records the offer. */
public class ZonedPlugin implements StoragePlugin, Provisioner, NodeLocator {
  @Override
  public PluginInfo info() {
    return PluginInfo.builder("zoned").build();
  }

  @Override
  public Topology locateNode(Request request) {
    return Topology.of("zone", "b");
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    return ProvisionResult.builder(request.name(), request.sizeBytes())
        .accessibleFrom(
            request.preferredTopologies().stream()
                .limit(1)
                .map(place -> Topology.of("zone", place.segments().get("zone")))
                .toList())
        .attribute("requisite", request.requisiteTopologies().toString())
        .attribute("preferred", request.preferredTopologies().toString())
        .build();
  }

  @Override
  public void abandon(ProvisionRequest request) {}

  @Override
  public void delete(VolumeRequest request) {}
}
