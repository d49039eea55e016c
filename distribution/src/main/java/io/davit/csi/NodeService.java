package io.davit.csi;

import static io.davit.csi.Calls.required;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.FsGroupPolicy;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.MountOptions;
import io.davit.core.Node;
import io.davit.core.Operation;
import io.davit.core.Usage;
import io.davit.core.Volumes;
import io.davit.csi.wire.NodeExpandVolumeRequest;
import io.davit.csi.wire.NodeExpandVolumeResponse;
import io.davit.csi.wire.NodeGetCapabilitiesResponse;
import io.davit.csi.wire.NodeGetInfoResponse;
import io.davit.csi.wire.NodeGetVolumeStatsRequest;
import io.davit.csi.wire.NodeGetVolumeStatsResponse;
import io.davit.csi.wire.NodeGrpc;
import io.davit.csi.wire.NodePublishVolumeRequest;
import io.davit.csi.wire.NodeStageVolumeRequest;
import io.davit.csi.wire.NodeUnpublishVolumeRequest;
import io.davit.csi.wire.NodeUnstageVolumeRequest;
import io.davit.csi.wire.Nothing;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** CSI's Node service for one plugin. Each call checks its required fields before anything else. */
final class NodeService extends NodeGrpc.NodeImplBase {
  private static final Nothing DONE = Nothing.getDefaultInstance();

  private final Driver driver;
  private final Calls calls;
  private final VolumeLookup lookup;
  private final ClientQuirks quirks;
  private final NodeIdentity identity;
  private final StagedVolumes volumes;

  NodeService(Driver driver, VolumeLookup lookup, ClientQuirks quirks) {
    this.driver = driver;
    this.calls = driver.calls();
    this.lookup = lookup;
    this.quirks = quirks;
    identity = new NodeIdentity(driver);
    volumes = new StagedVolumes(driver, lookup);
  }

  StagedVolumes volumes() {
    return volumes;
  }

  NodeIdentity identity() {
    return identity;
  }

  @Override
  public void nodeGetInfo(Nothing request, StreamObserver<NodeGetInfoResponse> caller) {
    calls.answer(
        caller, Operation.INSPECT, "node", () -> NodeReplies.info(identity.tell(), driver));
  }

  @Override
  public void nodeGetCapabilities(
      Nothing request, StreamObserver<NodeGetCapabilitiesResponse> caller) {
    calls.answer(caller, Operation.INSPECT, "capabilities", () -> NodeReplies.capabilities(driver));
  }

  @Override
  public void nodeStageVolume(NodeStageVolumeRequest request, StreamObserver<Nothing> caller) {
    calls.answer(
        caller,
        Operation.STAGE,
        request.getVolumeId(),
        () -> {
          String id = required("volume_id", request.getVolumeId());
          Path staging = absolute("staging_target_path", request.getStagingTargetPath());
          Access access = Access.of(request.getVolumeCapability()).checkedFor(driver.info());
          return calls.alone(
              id,
              () -> {
                Volumes runtime = using(driver.runtime(), request.getSecretsMap());
                Volume volume = volume(id, request.getVolumeContextMap(), access);
                runtime
                    .node()
                    .stage(
                        volume,
                        staging,
                        options(access)
                            .withReadOnly(onlyReads(volume, access))
                            .withAttachment(request.getPublishContextMap()));
                volumes.staged(id, staging);
                if (request.getSecretsCount() > 0) {
                  volumes.keepSecrets(id, runtime);
                }
                return DONE;
              });
        });
  }

  @Override
  public void nodePublishVolume(NodePublishVolumeRequest request, StreamObserver<Nothing> caller) {
    calls.answer(
        caller,
        Operation.PUBLISH,
        request.getVolumeId(),
        () -> {
          String id = required("volume_id", request.getVolumeId());
          Path target = absolute("target_path", request.getTargetPath());
          Access access = Access.of(request.getVolumeCapability()).checkedFor(driver.info());
          if (request.getStagingTargetPath().isEmpty()) {
            throw Status.FAILED_PRECONDITION
                .withDescription("staging_target_path is missing")
                .asRuntimeException();
          }
          Path staging = absolute("staging_target_path", request.getStagingTargetPath());
          return calls.beside(
              id, target.toString(), () -> publish(request, access, staging, target));
        });
  }

  @Override
  public void nodeUnpublishVolume(
      NodeUnpublishVolumeRequest request, StreamObserver<Nothing> caller) {
    calls.answer(
        caller,
        Operation.UNPUBLISH,
        request.getVolumeId(),
        () -> {
          String id = required("volume_id", request.getVolumeId());
          Path target = absolute("target_path", request.getTargetPath());
          return calls.beside(
              id,
              target.toString(),
              () -> {
                node().unpublish(driver.id(), id, target);
                quirks.afterUnpublish(target, driver.info());
                return DONE;
              });
        });
  }

  @Override
  public void nodeUnstageVolume(NodeUnstageVolumeRequest request, StreamObserver<Nothing> caller) {
    calls.answer(
        caller,
        Operation.UNSTAGE,
        request.getVolumeId(),
        () -> {
          String id = required("volume_id", request.getVolumeId());
          Path staging = absolute("staging_target_path", request.getStagingTargetPath());
          return calls.alone(
              id,
              () -> {
                node().unstage(driver.id(), id, staging);
                volumes.unstaged(id);
                return DONE;
              });
        });
  }

  @Override
  public void nodeGetVolumeStats(
      NodeGetVolumeStatsRequest request, StreamObserver<NodeGetVolumeStatsResponse> caller) {
    calls.answer(
        caller,
        Operation.INSPECT,
        request.getVolumeId(),
        () -> {
          String id = required("volume_id", request.getVolumeId());
          // A relative path gets NOT_FOUND, not INVALID_ARGUMENT: the volume is not there.
          Usage usage =
              volumes.measure(id, quirks.published(path("volume_path", request.getVolumePath())));
          return NodeReplies.stats(usage, volumes.memoryOf(id).lastUsage());
        });
  }

  @Override
  public void nodeExpandVolume(
      NodeExpandVolumeRequest request, StreamObserver<NodeExpandVolumeResponse> caller) {
    calls.answer(
        caller,
        Operation.EXPAND_ON_NODE,
        request.getVolumeId(),
        () -> {
          String id = required("volume_id", request.getVolumeId());
          // volume_path is required but unused: the node's record says where the volume is, and for
          // a raw device kubelet sends a path that is not the target.
          required("volume_path", request.getVolumePath());
          long size = calls.alone(id, () -> expand(request));
          return NodeExpandVolumeResponse.newBuilder().setCapacityBytes(size).build();
        });
  }

  private Nothing publish(
      NodePublishVolumeRequest request, Access access, Path staging, Path target) {
    String id = request.getVolumeId();
    Volumes runtime = using(volumes.runtimeFor(id), request.getSecretsMap());
    Optional<Volume> staged = volumes.find(id);
    staged.ifPresent(access::checkedFor);
    // kubelet does not stage a staged volume again, so publish must repair a broken mount, and
    // looks the volume up afresh in case its servers have changed. kubelet also skips staging for a
    // second volume with the same handle, so publish must refuse one whose source differs.
    Volume told = VolumeContext.read(driver.name(), id, request.getVolumeContextMap());
    Volume volume =
        staged
            .filter(known -> VolumeContext.describes(told, known))
            .filter(unused -> volumes.takeJustStaged(id, staging) || !isBroken(id, staging))
            .orElseGet(() -> volume(id, request.getVolumeContextMap(), access));

    boolean readOnly = request.getReadonly() || onlyReads(volume, access);
    if (access.accessMode() == AccessMode.READ_WRITE_ONCE_POD) {
      volume = volume.toBuilder().accessModes(Set.of(AccessMode.READ_WRITE_ONCE_POD)).build();
    }
    if (!access.mountOptions().isEmpty()) {
      volume = volume.toBuilder().mountOptions(access.mountOptions()).build();
    }
    runtime.node().publish(volume, staging, target, options(access).withReadOnly(readOnly));
    if (request.getSecretsCount() > 0 && volumes.memoryOf(id).withSecrets().isEmpty()) {
      // Those from staging were lost in a restart.
      volumes.keepSecrets(id, runtime);
    }
    return DONE;
  }

  private long expand(NodeExpandVolumeRequest request) {
    String id = request.getVolumeId();
    Volumes runtime = using(volumes.runtimeFor(id), request.getSecretsMap());
    long size = runtime.node().expand(driver.id(), id);
    long wanted = request.getCapacityRange().getRequiredBytes();
    if (size >= wanted) {
      return size;
    }
    if (volumes
        .find(id)
        .filter(volume -> volume.volumeMode() == VolumeMode.BLOCK || volume.fsType().isPresent())
        .isPresent()) {
      throw ErrorKind.OUT_OF_RANGE.error(
          "volume %s has %s, not %s: grow it on its back end first",
          id, Sizes.format(size), Sizes.format(wanted));
    }
    // A share has no device to measure, and the size recorded at staging is out of date. Returning
    // 0 leaves the optional capacity_bytes out of the reply.
    return 0;
  }

  private static Volumes using(Volumes view, Map<String, String> secrets) {
    return Calls.secret(secrets).map(view::withSecret).orElse(view);
  }

  /** Returns the volume as a request tells it, completed by its record if there is one. */
  private Volume volume(String id, Map<String, String> context, Access access) {
    Volume told = VolumeContext.read(driver.name(), id, context);
    Optional<Volume> recorded = lookup.find(told);
    recorded.ifPresent(access::checkedFor);
    Volume.Builder volume =
        recorded.orElse(told).toBuilder()
            .attributes(told.attributes())
            .volumeMode(access.volumeMode());
    if (recorded.isEmpty()) {
      volume.accessModes(Set.of(assumedMode(access)));
    }
    if (!access.fsType().isEmpty()) {
      volume.fsType(access.fsType());
    }
    if (!access.mountOptions().isEmpty()) {
      volume.mountOptions(access.mountOptions());
    }
    if (recorded.isEmpty() && context.isEmpty()) {
      checkNeedsNoContext(told);
    }
    return volume.build();
  }

  /**
   * A reader says nothing of what the volume allows. Mounting a share read-only for it would shut
   * out a writer who comes later; its own target is read-only in any case.
   */
  private AccessMode assumedMode(Access access) {
    return access.accessMode() == AccessMode.READ_ONLY_MANY
            && driver.info().accessModes().contains(AccessMode.READ_WRITE_MANY)
        ? AccessMode.READ_WRITE_MANY
        : access.accessMode();
  }

  private void checkNeedsNoContext(Volume bare) {
    try {
      driver.runtime().validate(bare);
    } catch (StorageException e) {
      throw ErrorKind.NOT_FOUND
          .error("there is no record of volume %s, and no volume_context", bare.handle())
          .withDetail(e.getMessage());
    }
  }

  private boolean onlyReads(Volume volume, Access access) {
    return access.readOnly() && !quirks.mayMeanWriting(volume, access);
  }

  /**
   * Passes the group on only to a plugin that applies it as a mount option. For other plugins
   * VOLUME_MOUNT_GROUP is not advertised, so the client changes the files' ownership itself.
   */
  private MountOptions options(Access access) {
    boolean takesGroup = driver.info().fsGroupPolicy() == FsGroupPolicy.MOUNT_OPTION;
    return takesGroup && access.group().isPresent()
        ? MountOptions.defaults().withFsGroup(access.group().getAsInt())
        : MountOptions.defaults();
  }

  private boolean isBroken(String id, Path staging) {
    try {
      return volumes.inspector().problem(driver.id(), id, staging).isPresent();
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.NOT_FOUND) {
        throw ErrorKind.UNSUPPORTED.error("volume %s is not staged at %s", id, staging);
      }
      throw e;
    }
  }

  private Node node() {
    return driver.runtime().node();
  }

  private static Path absolute(String field, String text) {
    Path path = path(field, text);
    if (!path.isAbsolute()) {
      throw ErrorKind.INVALID.error("%s must be an absolute path, not \"%s\"", field, text);
    }
    return path;
  }

  private static Path path(String field, String text) {
    try {
      return Path.of(required(field, text)).normalize();
    } catch (InvalidPathException e) {
      throw ErrorKind.INVALID.error("%s is not a path: %s", field, e.getReason());
    }
  }
}
