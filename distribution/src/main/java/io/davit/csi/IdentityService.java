package io.davit.csi;

import io.davit.core.Capability;
import io.davit.core.Davit;
import io.davit.core.Operation;
import io.davit.csi.wire.GetPluginCapabilitiesResponse;
import io.davit.csi.wire.GetPluginInfoResponse;
import io.davit.csi.wire.IdentityGrpc;
import io.davit.csi.wire.Nothing;
import io.davit.csi.wire.PluginCapability;
import io.davit.csi.wire.ProbeResponse;
import io.grpc.stub.StreamObserver;

/** Says what a driver is. */
final class IdentityService extends IdentityGrpc.IdentityImplBase {
  private final Driver driver;
  private final boolean withController;

  IdentityService(Driver driver, boolean withController) {
    this.driver = driver;
    this.withController = withController;
  }

  @Override
  public void getPluginInfo(Nothing request, StreamObserver<GetPluginInfoResponse> caller) {
    driver
        .calls()
        .answer(
            caller,
            Operation.INSPECT,
            "identity",
            () ->
                GetPluginInfoResponse.newBuilder()
                    .setName(driver.name())
                    .setVendorVersion(driver.plugin().version())
                    .putManifest("davit", Davit.version())
                    .build());
  }

  @Override
  public void getPluginCapabilities(
      Nothing request, StreamObserver<GetPluginCapabilitiesResponse> caller) {
    driver.calls().answer(caller, Operation.INSPECT, "capabilities", this::capabilities);
  }

  @Override
  public void probe(Nothing request, StreamObserver<ProbeResponse> caller) {
    boolean loaded = driver.runtime().findPlugin(driver.id()).isPresent();
    Calls.reply(
        caller,
        ProbeResponse.newBuilder()
            .setReady(ProbeResponse.Ready.newBuilder().setValue(loaded))
            .build());
  }

  private GetPluginCapabilitiesResponse capabilities() {
    GetPluginCapabilitiesResponse.Builder response = GetPluginCapabilitiesResponse.newBuilder();
    if (withController) {
      response.addCapabilities(service(PluginCapability.Service.Type.CONTROLLER_SERVICE));
    }
    if (driver.topology().isOffered()) {
      response.addCapabilities(
          service(PluginCapability.Service.Type.VOLUME_ACCESSIBILITY_CONSTRAINTS));
    }
    if (driver.can(Capability.EXPAND)) {
      response.addCapabilities(
          PluginCapability.newBuilder()
              .setVolumeExpansion(
                  PluginCapability.VolumeExpansion.newBuilder()
                      .setType(PluginCapability.VolumeExpansion.Type.ONLINE)));
    }
    return response.build();
  }

  private static PluginCapability service(PluginCapability.Service.Type type) {
    return PluginCapability.newBuilder()
        .setService(PluginCapability.Service.newBuilder().setType(type))
        .build();
  }
}
