package io.davit.core.internal.routing;

import io.davit.api.AttachRequest;
import io.davit.api.Attacher;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.core.NodeId;
import java.util.Map;
import java.util.Optional;

/** A request to let a node in or shut it out. */
public final class NodeAccess extends PluginRequest.ForVolume implements AttachRequest {
  private final NodeId node;
  private final boolean readOnly;
  private final boolean forced;

  private NodeAccess(Step step, Volume volume, NodeId node, boolean readOnly, boolean forced) {
    super(step, volume, SecretUse.ATTACH);
    this.node = node;
    this.readOnly = readOnly;
    this.forced = forced;
  }

  public static NodeId thisNode(Step step) {
    return NodeId.of(
        step.host().nodeName(),
        step.plugin().find(Attacher.class).map(Attacher::nodeIdentity).orElse(""));
  }

  public static Map<String, String> attach(
      Step step, Volume volume, NodeId node, boolean readOnly) {
    return step.plugin()
        .find(Attacher.class)
        .map(
            attacher ->
                Map.copyOf(attacher.attach(new NodeAccess(step, volume, node, readOnly, false))))
        .orElse(Map.of());
  }

  public static void detach(Step step, Volume volume, NodeId node) {
    step.plugin()
        .find(Attacher.class)
        .ifPresent(attacher -> attacher.detach(new NodeAccess(step, volume, node, false, false)));
  }

  static void fence(Step step, Volume volume, NodeId node) {
    step.plugin()
        .require(Attacher.class, "shut a node out of its")
        .detach(new NodeAccess(step, volume, node, false, true));
  }

  @Override
  public String nodeName() {
    return node.name();
  }

  @Override
  public Optional<String> nodeIdentity() {
    return node.identity();
  }

  @Override
  public boolean readOnly() {
    return readOnly;
  }

  @Override
  public boolean forced() {
    return forced;
  }
}
