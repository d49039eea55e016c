package io.davit.csi;

import static io.davit.csi.Calls.required;
import static io.davit.csi.wire.ControllerServiceCapability.Type.CREATE_DELETE_SNAPSHOT;
import static io.davit.csi.wire.ControllerServiceCapability.Type.CREATE_DELETE_VOLUME;
import static io.davit.csi.wire.ControllerServiceCapability.Type.EXPAND_VOLUME;
import static io.davit.csi.wire.ControllerServiceCapability.Type.GET_CAPACITY;
import static io.davit.csi.wire.ControllerServiceCapability.Type.LIST_SNAPSHOTS;
import static io.davit.csi.wire.ControllerServiceCapability.Type.LIST_VOLUMES;
import static io.davit.csi.wire.ControllerServiceCapability.Type.PUBLISH_UNPUBLISH_VOLUME;

import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.PluginInfo;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.NodeId;
import io.davit.core.Operation;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.Attachments;
import io.davit.core.claims.Attachments.Sharing;
import io.davit.core.claims.UnclaimedVolumes;
import io.davit.csi.wire.CapacityRange;
import io.davit.csi.wire.ControllerExpandVolumeRequest;
import io.davit.csi.wire.ControllerExpandVolumeResponse;
import io.davit.csi.wire.ControllerGetCapabilitiesResponse;
import io.davit.csi.wire.ControllerGrpc;
import io.davit.csi.wire.ControllerPublishVolumeRequest;
import io.davit.csi.wire.ControllerPublishVolumeResponse;
import io.davit.csi.wire.ControllerServiceCapability;
import io.davit.csi.wire.ControllerUnpublishVolumeRequest;
import io.davit.csi.wire.CreateSnapshotRequest;
import io.davit.csi.wire.CreateSnapshotResponse;
import io.davit.csi.wire.CreateVolumeRequest;
import io.davit.csi.wire.CreateVolumeResponse;
import io.davit.csi.wire.CsiVolume;
import io.davit.csi.wire.DeleteSnapshotRequest;
import io.davit.csi.wire.DeleteVolumeRequest;
import io.davit.csi.wire.GetCapacityRequest;
import io.davit.csi.wire.GetCapacityResponse;
import io.davit.csi.wire.ListSnapshotsRequest;
import io.davit.csi.wire.ListSnapshotsResponse;
import io.davit.csi.wire.ListVolumesRequest;
import io.davit.csi.wire.ListVolumesResponse;
import io.davit.csi.wire.Nothing;
import io.davit.csi.wire.ValidateVolumeCapabilitiesRequest;
import io.davit.csi.wire.ValidateVolumeCapabilitiesResponse;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * CSI's Controller service for one plugin. A volume's id is its handle; the catalog has the rest.
 */
final class ControllerService extends ControllerGrpc.ControllerImplBase {
  private static final Nothing DONE = Nothing.getDefaultInstance();

  private final Driver driver;
  private final Calls calls;
  private final UnclaimedVolumes volumes;
  private final ControllerOffer offer;
  private final ContentSources sources;
  private final SnapshotCalls snapshots;
  private final PoolWatch pools;

  ControllerService(Driver driver, UnclaimedVolumes volumes, PoolWatch pools) {
    this.driver = driver;
    this.pools = pools;
    this.calls = driver.calls();
    this.volumes = volumes;
    offer = new ControllerOffer(driver);
    sources = new ContentSources(driver, volumes);
    snapshots = new SnapshotCalls(driver, volumes);
  }

  @Override
  public void controllerGetCapabilities(
      Nothing request, StreamObserver<ControllerGetCapabilitiesResponse> caller) {
    calls.answer(
        caller,
        Operation.INSPECT,
        "capabilities",
        () -> {
          ControllerGetCapabilitiesResponse.Builder response =
              ControllerGetCapabilitiesResponse.newBuilder();
          offer
              .all()
              .forEach(
                  type ->
                      response.addCapabilities(
                          ControllerServiceCapability.newBuilder()
                              .setRpc(ControllerServiceCapability.Rpc.newBuilder().setType(type))));
          return response.build();
        });
  }

  @Override
  public void createVolume(
      CreateVolumeRequest request, StreamObserver<CreateVolumeResponse> caller) {
    calls.answer(
        caller,
        Operation.PROVISION,
        request.getName(),
        () -> {
          offer.require(CREATE_DELETE_VOLUME);
          VolumeSpec plain = sources.addTo(CreateRequests.read(request, driver.info()), request);
          VolumeSpec spec =
              driver.topology().addTo(plain, request.getAccessibilityRequirements(), volumes);
          UnclaimedVolumes view = using(request.getSecretsMap());
          Volume volume =
              calls.alone(spec.name(), () -> CopyWait.briefly(() -> view.provision(spec)));
          pools.add(request.getParametersMap());
          return CreateVolumeResponse.newBuilder().setVolume(describe(volume)).build();
        });
  }

  @Override
  public void getCapacity(GetCapacityRequest request, StreamObserver<GetCapacityResponse> caller) {
    calls.answer(
        caller,
        Operation.INSPECT,
        "capacity",
        () -> {
          offer.require(GET_CAPACITY);
          return new CapacityCalls(driver, pools).answer(request);
        });
  }

  @Override
  public void deleteVolume(DeleteVolumeRequest request, StreamObserver<Nothing> caller) {
    calls.answer(
        caller,
        Operation.DELETE,
        request.getVolumeId(),
        () -> {
          offer.require(CREATE_DELETE_VOLUME);
          String id = required("volume_id", request.getVolumeId());
          return calls.alone(
              id,
              () -> {
                volumes
                    .find(driver.name(), id)
                    .ifPresent(volume -> using(request.getSecretsMap()).delete(volume.name()));
                return DONE;
              });
        });
  }

  @Override
  public void controllerPublishVolume(
      ControllerPublishVolumeRequest request,
      StreamObserver<ControllerPublishVolumeResponse> caller) {
    calls.answer(
        caller,
        Operation.ATTACH,
        request.getVolumeId(),
        () -> {
          offer.require(PUBLISH_UNPUBLISH_VOLUME);
          String id = required("volume_id", request.getVolumeId());
          String nodeId = required("node_id", request.getNodeId());
          Access access = Access.of(request.getVolumeCapability()).checkedFor(driver.info());
          return calls.alone(
              id,
              () -> {
                Volume volume = existing(id);
                NodeId node =
                    attachable(nodeId)
                        .orElseThrow(
                            () ->
                                ErrorKind.NOT_FOUND.error(
                                    "\"%s\" is not the id of a node that %s can attach to, which is NAME/IDENTITY",
                                    nodeId, driver.name()));
                Sharing sharing =
                    access.checkedFor(volume).spansNodes() ? Sharing.SHARED : Sharing.EXCLUSIVE;
                Map<String, String> result =
                    using(request.getSecretsMap())
                        .attachments()
                        .attach(volume, node, request.getReadonly() || access.readOnly(), sharing);
                return ControllerPublishVolumeResponse.newBuilder()
                    .putAllPublishContext(result)
                    .build();
              });
        });
  }

  @Override
  public void controllerUnpublishVolume(
      ControllerUnpublishVolumeRequest request, StreamObserver<Nothing> caller) {
    calls.answer(
        caller,
        Operation.DETACH,
        request.getVolumeId(),
        () -> {
          offer.require(PUBLISH_UNPUBLISH_VOLUME);
          String id = required("volume_id", request.getVolumeId());
          return calls.alone(
              id,
              () -> {
                volumes.find(driver.name(), id).ifPresent(volume -> detach(volume, request));
                return DONE;
              });
        });
  }

  @Override
  public void validateVolumeCapabilities(
      ValidateVolumeCapabilitiesRequest request,
      StreamObserver<ValidateVolumeCapabilitiesResponse> caller) {
    calls.answer(
        caller,
        Operation.VALIDATE,
        request.getVolumeId(),
        () -> {
          String id = required("volume_id", request.getVolumeId());
          List<Access> wanted = Access.allOf(request.getVolumeCapabilitiesList());
          return confirm(request, wanted, existing(id));
        });
  }

  @Override
  public void listVolumes(ListVolumesRequest request, StreamObserver<ListVolumesResponse> caller) {
    calls.answer(
        caller,
        Operation.LIST,
        "volumes",
        () -> {
          offer.require(LIST_VOLUMES);
          return page(request);
        });
  }

  @Override
  public void controllerExpandVolume(
      ControllerExpandVolumeRequest request,
      StreamObserver<ControllerExpandVolumeResponse> caller) {
    calls.answer(
        caller,
        Operation.EXPAND,
        request.getVolumeId(),
        () -> {
          offer.require(EXPAND_VOLUME);
          String id = required("volume_id", request.getVolumeId());
          CapacityRange range = CreateRequests.checked(request.getCapacityRange());
          if (range.getRequiredBytes() == 0 && range.getLimitBytes() == 0) {
            throw ErrorKind.INVALID.error("capacity_range is missing");
          }
          Expansion grown =
              calls.alone(id, () -> expand(using(request.getSecretsMap()), existing(id), range));
          return ControllerExpandVolumeResponse.newBuilder()
              .setCapacityBytes(grown.sizeBytes())
              .setNodeExpansionRequired(grown.nodeStepNeeded())
              .build();
        });
  }

  @Override
  public void createSnapshot(
      CreateSnapshotRequest request, StreamObserver<CreateSnapshotResponse> caller) {
    calls.answer(
        caller,
        Operation.SNAPSHOT,
        request.getName(),
        () -> {
          offer.require(CREATE_DELETE_SNAPSHOT);
          return snapshots.create(request);
        });
  }

  @Override
  public void deleteSnapshot(DeleteSnapshotRequest request, StreamObserver<Nothing> caller) {
    calls.answer(
        caller,
        Operation.DELETE_SNAPSHOT,
        request.getSnapshotId(),
        () -> {
          offer.require(CREATE_DELETE_SNAPSHOT);
          snapshots.delete(request);
          return DONE;
        });
  }

  @Override
  public void listSnapshots(
      ListSnapshotsRequest request, StreamObserver<ListSnapshotsResponse> caller) {
    calls.answer(
        caller,
        Operation.LIST,
        "snapshots",
        () -> {
          offer.require(LIST_SNAPSHOTS);
          return snapshots.list(request);
        });
  }

  /** A request that names no node means all of them. */
  private void detach(Volume volume, ControllerUnpublishVolumeRequest request) {
    Attachments attachments = using(request.getSecretsMap()).attachments();
    List<NodeId> nodes =
        request.getNodeId().isEmpty()
            ? attachments.nodesOf(volume)
            : attachable(request.getNodeId()).stream().toList();
    nodes.forEach(node -> attachments.detach(volume, node));
  }

  private static Expansion expand(UnclaimedVolumes view, Volume volume, CapacityRange range) {
    if (range.getLimitBytes() > 0 && volume.sizeBytes() > range.getLimitBytes()) {
      throw ErrorKind.OUT_OF_RANGE.error(
          "volume %s already has %s, and cannot shrink",
          volume.name(), Sizes.format(volume.sizeBytes()));
    }
    return view.expand(volume.name(), range.getRequiredBytes());
  }

  private ValidateVolumeCapabilitiesResponse confirm(
      ValidateVolumeCapabilitiesRequest request, List<Access> wanted, Volume volume) {
    ValidateVolumeCapabilitiesResponse.Builder response =
        ValidateVolumeCapabilitiesResponse.newBuilder();
    PluginInfo plugin = driver.info();
    try {
      wanted.forEach(access -> access.checkedFor(plugin).checkedFor(volume));
    } catch (StorageException refusal) {
      return response.setMessage(refusal.getMessage()).build();
    }
    Map<String, String> context = VolumeContext.of(volume);
    Map<String, String> told =
        VolumeContext.read(driver.name(), volume.handle(), request.getVolumeContextMap())
            .attributes();
    if (!context.entrySet().containsAll(told.entrySet())) {
      return response.setMessage("volume_context is not that of this volume").build();
    }
    if (request.getModifiableParametersCount() > 0) {
      return response.setMessage("mutable_parameters are not offered").build();
    }
    // Parameters are left out of the answer, which is how CSI says that they were not checked.
    return response
        .setConfirmed(
            ValidateVolumeCapabilitiesResponse.Confirmed.newBuilder()
                .putAllVolumeContext(request.getVolumeContextMap())
                .addAllVolumeCapabilities(request.getVolumeCapabilitiesList()))
        .build();
  }

  private ListVolumesResponse page(ListVolumesRequest request) {
    Page<Volume> page =
        Page.read(
            request.getStartingToken(),
            request.getMaxEntries(),
            (after, limit) -> volumes.list(driver.name(), after, limit),
            Volume::name);
    ListVolumesResponse.Builder response =
        ListVolumesResponse.newBuilder().setNextToken(page.nextToken());
    for (Volume volume : page.entries()) {
      response.addEntries(ListVolumesResponse.Entry.newBuilder().setVolume(describe(volume)));
    }
    return response.build();
  }

  private Volume existing(String id) {
    return volumes.find(driver.name(), id).orElseThrow(() -> Calls.unknown("volume", id));
  }

  private UnclaimedVolumes using(Map<String, String> secrets) {
    return Calls.secret(secrets).map(volumes::withSecret).orElse(volumes);
  }

  /**
   * Parses a node id of the form NAME/IDENTITY. Davit keeps no list of nodes, so only an id without
   * an identity, which no back end could use, counts as an unknown node.
   */
  private static Optional<NodeId> attachable(String id) {
    return Optional.of(id).filter(text -> text.matches("[^/]+/.+")).map(NodeId::parse);
  }

  private CsiVolume describe(Volume volume) {
    CsiVolume.Builder described =
        CsiVolume.newBuilder()
            .setVolumeId(volume.handle())
            .setCapacityBytes(volume.sizeBytes())
            .addAllAccessibleTopology(driver.topology().of(volume))
            .putAllVolumeContext(VolumeContext.of(volume));
    sources.of(volume).ifPresent(described::setContentSource);
    return described.build();
  }
}
