package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.NodeId;
import io.davit.core.internal.objects.KubeObject;
import java.util.Optional;

/** A VolumeAttachment. */
public record AttachmentObject(ObjectNode json) implements KubeObject {
  /** The node's id at the attach, for a detach that comes after its CSINode has gone. */
  public static final String NODE_ID = "csi.alpha.kubernetes.io/node-id";

  public String driver() {
    return json.path("spec").path("attacher").asText("");
  }

  public String nodeName() {
    return json.path("spec").path("nodeName").asText("");
  }

  /** Returns empty text for an inline volume. */
  public String volumeName() {
    return json.path("spec").path("source").path("persistentVolumeName").asText("");
  }

  public boolean isAttached() {
    return json.path("status").path("attached").asBoolean();
  }

  /** Returns whether an attach has begun, and no detach has followed. */
  public boolean isHeld() {
    return finalizers().contains(WellKnownNames.ATTACH_FINALIZER) || isInherited();
  }

  /** Returns whether the stock external-attacher began the attach. */
  public boolean isInherited() {
    return finalizers().contains(SidecarFinalizers.attacher(driver()));
  }

  public boolean mayWrite() {
    return annotation(WellKnownNames.MAY_WRITE).filter(value -> !value.isEmpty()).isPresent();
  }

  public Optional<NodeId> recordedNode() {
    return annotation(NODE_ID).filter(id -> !id.isEmpty()).map(NodeId::parse);
  }

  /** Returns whether it waits for an attach or a detach. */
  public boolean needsWork() {
    return isBeingDeleted() ? isHeld() : !isAttached();
  }
}
