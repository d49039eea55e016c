package io.davit.core.internal.controller;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.NodeObject;

/**
 * What a Node says about whether it still has a volume mounted.
 *
 * <p>Kubernetes deletes a VolumeAttachment in the same way whether or not kubelet has unstaged. It
 * waits for the volume to leave {@code status.volumesInUse}, but not if the node is out of service,
 * or has been gone or not Ready for six minutes.
 *
 * @param bootId empty if unknown
 */
record NodeStanding(NodeStanding.Kind kind, String bootId) {
  enum Kind {
    LET_GO("it has unmounted the volume"),
    IN_USE("it still lists the volume as in use"),
    NOT_READY("it is not Ready"),
    OUT_OF_SERVICE("it is out of service"),
    GONE("it is no longer in the cluster"),
    UNREADABLE(
        "the controller cannot tell whether it has unmounted the volume (add \"get\" on \"nodes\" to the controller's ClusterRole)");

    final String reason;

    Kind(String reason) {
      this.reason = reason;
    }
  }

  static NodeStanding read(ReconcileContext context, String nodeName, Volume volume) {
    try {
      return context
          .read(ApiResource.NODE, nodeName)
          .map(NodeObject::new)
          .map(node -> new NodeStanding(kindOf(node, volume), node.bootId()))
          .orElse(new NodeStanding(Kind.GONE, ""));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED) {
        throw e;
      }
      return new NodeStanding(Kind.UNREADABLE, "");
    }
  }

  private static Kind kindOf(NodeObject node, Volume volume) {
    if (node.isOutOfService()) {
      return Kind.OUT_OF_SERVICE;
    }
    if (!node.isReady()) {
      return Kind.NOT_READY;
    }
    return node.listsInUse(volume) ? Kind.IN_USE : Kind.LET_GO;
  }

  boolean is(Kind other) {
    return kind == other;
  }

  /** Returns whether a mount that the node had during the given boot has ended. */
  boolean hasLetGoSince(String earlierBootId) {
    return kind == Kind.LET_GO
        || (!earlierBootId.isEmpty() && !bootId.isEmpty() && !bootId.equals(earlierBootId));
  }
}
