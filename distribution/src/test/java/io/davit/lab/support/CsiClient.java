package io.davit.lab.support;

import static org.awaitility.Awaitility.await;

import io.davit.csi.wire.CapacityRange;
import io.davit.csi.wire.ControllerExpandVolumeRequest;
import io.davit.csi.wire.ControllerExpandVolumeResponse;
import io.davit.csi.wire.ControllerGrpc;
import io.davit.csi.wire.ControllerPublishVolumeRequest;
import io.davit.csi.wire.ControllerServiceCapability;
import io.davit.csi.wire.ControllerUnpublishVolumeRequest;
import io.davit.csi.wire.CreateVolumeRequest;
import io.davit.csi.wire.CsiVolume;
import io.davit.csi.wire.DeleteVolumeRequest;
import io.davit.csi.wire.IdentityGrpc;
import io.davit.csi.wire.ListVolumesRequest;
import io.davit.csi.wire.NodeExpandVolumeRequest;
import io.davit.csi.wire.NodeGetVolumeStatsRequest;
import io.davit.csi.wire.NodeGetVolumeStatsResponse;
import io.davit.csi.wire.NodeGrpc;
import io.davit.csi.wire.NodePublishVolumeRequest;
import io.davit.csi.wire.NodeServiceCapability;
import io.davit.csi.wire.NodeStageVolumeRequest;
import io.davit.csi.wire.NodeUnpublishVolumeRequest;
import io.davit.csi.wire.NodeUnstageVolumeRequest;
import io.davit.csi.wire.Nothing;
import io.davit.csi.wire.VolumeCapability;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.shaded.io.grpc.netty.InternalNettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.nio.NioIoHandler;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioDomainSocketChannel;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A CSI client. A failed call throws; {@link #statusOf} turns that into a value. */
public final class CsiClient implements AutoCloseable {
  private final EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
  private final ManagedChannel channel;

  public CsiClient(Path socket) {
    this(socket, "localhost");
  }

  /** Sends any text as the {@code :authority}, as old kubelets do. */
  public CsiClient(Path socket, String authority) {
    NettyChannelBuilder builder =
        NettyChannelBuilder.forAddress(UnixDomainSocketAddress.of(socket));
    InternalNettyChannelBuilder.disableCheckAuthority(builder);
    channel =
        builder
            .channelType(NioDomainSocketChannel.class, UnixDomainSocketAddress.class)
            .eventLoopGroup(loop)
            .withOption(ChannelOption.SO_KEEPALIVE, null)
            .overrideAuthority(authority)
            .usePlaintext()
            .build();
  }

  /** Runs a call, and returns how it ended. */
  public static Status statusOf(Runnable call) {
    try {
      call.run();
      return Status.OK;
    } catch (StatusRuntimeException e) {
      return e.getStatus();
    }
  }

  /** A file system for one node; the type may be empty. */
  public static VolumeCapability fileSystem(String type, String... flags) {
    return VolumeCapability.newBuilder()
        .setMount(
            VolumeCapability.MountVolume.newBuilder()
                .setFsType(type)
                .addAllMountFlags(List.of(flags)))
        .setAccessMode(
            VolumeCapability.Access.newBuilder().setMode(VolumeCapability.Mode.SINGLE_NODE_WRITER))
        .build();
  }

  public static VolumeCapability block() {
    return fileSystem("").toBuilder().setBlock(Nothing.getDefaultInstance()).build();
  }

  public static VolumeCapability withMode(VolumeCapability capability, VolumeCapability.Mode mode) {
    return capability.toBuilder()
        .setAccessMode(VolumeCapability.Access.newBuilder().setMode(mode))
        .build();
  }

  public static VolumeCapability withGroup(VolumeCapability capability, String group) {
    return capability.toBuilder()
        .setMount(capability.getMount().toBuilder().setVolumeMountGroup(group))
        .build();
  }

  /** Waits for a server that is still starting. */
  public CsiClient awaitReady() {
    await()
        .atMost(Duration.ofMinutes(3))
        .ignoreExceptions()
        .until(
            () -> {
              channel.resetConnectBackoff();
              return identity().probe(Nothing.getDefaultInstance()).getReady().getValue();
            });
    return this;
  }

  public Channel channel() {
    return channel;
  }

  public IdentityGrpc.IdentityBlockingStub identity() {
    return IdentityGrpc.newBlockingStub(channel).withDeadlineAfter(5, TimeUnit.MINUTES);
  }

  public ControllerGrpc.ControllerBlockingStub controller() {
    return ControllerGrpc.newBlockingStub(channel).withDeadlineAfter(5, TimeUnit.MINUTES);
  }

  public NodeGrpc.NodeBlockingStub node() {
    return NodeGrpc.newBlockingStub(channel).withDeadlineAfter(5, TimeUnit.MINUTES);
  }

  public String nodeId() {
    return node().nodeGetInfo(Nothing.getDefaultInstance()).getNodeId();
  }

  public List<NodeServiceCapability.Type> nodeCapabilities() {
    return node().nodeGetCapabilities(Nothing.getDefaultInstance()).getCapabilitiesList().stream()
        .map(one -> one.getRpc().getType())
        .toList();
  }

  public List<ControllerServiceCapability.Type> controllerCapabilities() {
    return controller()
        .controllerGetCapabilities(Nothing.getDefaultInstance())
        .getCapabilitiesList()
        .stream()
        .map(one -> one.getRpc().getType())
        .toList();
  }

  public List<String> listedIds() {
    return controller()
        .listVolumes(ListVolumesRequest.getDefaultInstance())
        .getEntriesList()
        .stream()
        .map(entry -> entry.getVolume().getVolumeId())
        .toList();
  }

  /** Creates a volume. The secrets go with every later call that takes any. */
  public Handle create(
      String name,
      long bytes,
      VolumeCapability capability,
      Map<String, String> parameters,
      Map<String, String> secrets) {
    CreateVolumeRequest request =
        CreateVolumeRequest.newBuilder()
            .setName(name)
            .setCapacityRange(CapacityRange.newBuilder().setRequiredBytes(bytes))
            .addVolumeCapabilities(capability)
            .putAllParameters(parameters)
            .putAllSecrets(secrets)
            .build();
    return new Handle(
        this, controller().createVolume(request).getVolume(), capability, secrets, Map.of());
  }

  /** Takes a volume that was not created through this client. */
  public Handle existing(String id, Map<String, String> context, VolumeCapability capability) {
    return new Handle(
        this,
        CsiVolume.newBuilder().setVolumeId(id).putAllVolumeContext(context).build(),
        capability,
        Map.of(),
        Map.of());
  }

  @Override
  public void close() {
    channel.shutdownNow();
    loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly(5, TimeUnit.SECONDS);
  }

  /** One volume, with what its calls repeat. */
  public record Handle(
      CsiClient client,
      CsiVolume volume,
      VolumeCapability capability,
      Map<String, String> secrets,
      Map<String, String> attachment) {
    public String id() {
      return volume.getVolumeId();
    }

    public Handle using(VolumeCapability other) {
      return new Handle(client, volume, other, secrets, attachment);
    }

    public Handle withSecrets(Map<String, String> other) {
      return new Handle(client, volume, capability, other, attachment);
    }

    /** Returns the handle to stage with. */
    public Handle attach(String nodeId, boolean readOnly) {
      ControllerPublishVolumeRequest request =
          ControllerPublishVolumeRequest.newBuilder()
              .setVolumeId(id())
              .setNodeId(nodeId)
              .setReadonly(readOnly)
              .setVolumeCapability(capability)
              .putAllVolumeContext(volume.getVolumeContextMap())
              .putAllSecrets(secrets)
              .build();
      return new Handle(
          client,
          volume,
          capability,
          secrets,
          client.controller().controllerPublishVolume(request).getPublishContextMap());
    }

    public void detach(String nodeId) {
      client
          .controller()
          .controllerUnpublishVolume(
              ControllerUnpublishVolumeRequest.newBuilder()
                  .setVolumeId(id())
                  .setNodeId(nodeId)
                  .putAllSecrets(secrets)
                  .build());
    }

    public void stage(Path staging) {
      client
          .node()
          .nodeStageVolume(
              NodeStageVolumeRequest.newBuilder()
                  .setVolumeId(id())
                  .setStagingTargetPath(staging.toString())
                  .setVolumeCapability(capability)
                  .putAllVolumeContext(volume.getVolumeContextMap())
                  .putAllPublishContext(attachment)
                  .putAllSecrets(secrets)
                  .build());
    }

    public void publish(Path staging, Path target, boolean readOnly) {
      client
          .node()
          .nodePublishVolume(
              NodePublishVolumeRequest.newBuilder()
                  .setVolumeId(id())
                  .setStagingTargetPath(staging.toString())
                  .setTargetPath(target.toString())
                  .setReadonly(readOnly)
                  .putAllSecrets(secrets)
                  .setVolumeCapability(capability)
                  .putAllVolumeContext(volume.getVolumeContextMap())
                  .putAllPublishContext(attachment)
                  .build());
    }

    public NodeGetVolumeStatsResponse stats(Path path) {
      return client
          .node()
          .nodeGetVolumeStats(
              NodeGetVolumeStatsRequest.newBuilder()
                  .setVolumeId(id())
                  .setVolumePath(path.toString())
                  .build());
    }

    public ControllerExpandVolumeResponse expand(long bytes) {
      return client
          .controller()
          .controllerExpandVolume(
              ControllerExpandVolumeRequest.newBuilder()
                  .setVolumeId(id())
                  .setCapacityRange(CapacityRange.newBuilder().setRequiredBytes(bytes))
                  .putAllSecrets(secrets)
                  .build());
    }

    public long expandOnNode(Path path) {
      return client
          .node()
          .nodeExpandVolume(
              NodeExpandVolumeRequest.newBuilder()
                  .setVolumeId(id())
                  .setVolumePath(path.toString())
                  .build())
          .getCapacityBytes();
    }

    public void unpublish(Path target) {
      client
          .node()
          .nodeUnpublishVolume(
              NodeUnpublishVolumeRequest.newBuilder()
                  .setVolumeId(id())
                  .setTargetPath(target.toString())
                  .build());
    }

    public void unstage(Path staging) {
      client
          .node()
          .nodeUnstageVolume(
              NodeUnstageVolumeRequest.newBuilder()
                  .setVolumeId(id())
                  .setStagingTargetPath(staging.toString())
                  .build());
    }

    public void delete() {
      client
          .controller()
          .deleteVolume(
              DeleteVolumeRequest.newBuilder().setVolumeId(id()).putAllSecrets(secrets).build());
    }
  }
}
