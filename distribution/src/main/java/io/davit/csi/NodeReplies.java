package io.davit.csi;

import io.davit.api.FsGroupPolicy;
import io.davit.core.Capability;
import io.davit.core.NodeId;
import io.davit.core.Usage;
import io.davit.csi.wire.NodeGetCapabilitiesResponse;
import io.davit.csi.wire.NodeGetInfoResponse;
import io.davit.csi.wire.NodeGetVolumeStatsResponse;
import io.davit.csi.wire.NodeGetVolumeStatsResponse.Amount;
import io.davit.csi.wire.NodeGetVolumeStatsResponse.Unit;
import io.davit.csi.wire.NodeServiceCapability;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;

/** Puts what a node can do, and how its volumes fare, in CSI's terms. */
final class NodeReplies {
  private NodeReplies() {}

  static NodeGetInfoResponse info(NodeId id, Driver driver) {
    NodeGetInfoResponse.Builder info = NodeGetInfoResponse.newBuilder().setNodeId(id.toString());
    driver
        .topology()
        .ofThisNode()
        .map(DriverTopology::write)
        .ifPresent(info::setAccessibleTopology);
    return info.build();
  }

  static NodeGetCapabilitiesResponse capabilities(Driver driver) {
    Set<NodeServiceCapability.Type> types =
        EnumSet.of(
            NodeServiceCapability.Type.STAGE_UNSTAGE_VOLUME,
            NodeServiceCapability.Type.GET_VOLUME_STATS,
            NodeServiceCapability.Type.VOLUME_CONDITION);
    if (driver.can(Capability.EXPAND_ON_NODE)) {
      types.add(NodeServiceCapability.Type.EXPAND_VOLUME);
    }
    if (driver.tellsWritersApart()) {
      types.add(NodeServiceCapability.Type.SINGLE_NODE_MULTI_WRITER);
    }
    if (driver.info().fsGroupPolicy() == FsGroupPolicy.MOUNT_OPTION) {
      types.add(NodeServiceCapability.Type.VOLUME_MOUNT_GROUP);
    }
    NodeGetCapabilitiesResponse.Builder response = NodeGetCapabilitiesResponse.newBuilder();
    types.forEach(
        type ->
            response.addCapabilities(
                NodeServiceCapability.newBuilder()
                    .setRpc(NodeServiceCapability.Rpc.newBuilder().setType(type))));
    return response.build();
  }

  /**
   * kubelet drops an answer without usage, condition and all, and reports an unknown figure as 0.
   * So a broken mount has its last figures, or else none.
   */
  static NodeGetVolumeStatsResponse stats(Usage now, Optional<Usage> last) {
    NodeGetVolumeStatsResponse.Builder response =
        NodeGetVolumeStatsResponse.newBuilder()
            .setVolumeCondition(
                NodeGetVolumeStatsResponse.Condition.newBuilder()
                    .setAbnormal(now.problem().isPresent())
                    .setMessage(now.problem().orElse("the mount works")));
    if (now.problem().isPresent() && last.isEmpty()) {
      return response.build();
    }
    Usage usage = now.problem().isEmpty() ? now : last.get();
    boolean isFileSystem = usage.availableBytes() > 0 || usage.totalInodes() > 0;
    if (isFileSystem && !knowsUsedBytes(usage)) {
      return response.build();
    }
    response.addUsage(
        Amount.newBuilder()
            .setUnit(Unit.BYTES)
            .setTotal(usage.totalBytes())
            .setUsed(usage.usedBytes())
            .setAvailable(usage.availableBytes()));
    if (usage.totalInodes() > 0) {
      response.addUsage(
          Amount.newBuilder()
              .setUnit(Unit.INODES)
              .setTotal(usage.totalInodes())
              .setUsed(usage.usedInodes())
              .setAvailable(usage.availableInodes()));
    }
    return response.build();
  }

  static boolean knowsUsedBytes(Usage usage) {
    return usage.isMeasured() || usage.usedBytes() > 0;
  }
}
