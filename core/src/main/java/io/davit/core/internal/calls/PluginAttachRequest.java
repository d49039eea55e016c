package io.davit.core.internal.calls;

import io.davit.api.AttachRequest;
import io.davit.api.Attacher;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.core.NodeId;
import java.util.Map;
import java.util.Optional;

/** A request to let a node in or shut it out. */
public final class PluginAttachRequest extends PluginRequest.ForVolume implements AttachRequest {
  private final NodeId node;
  private final boolean readOnly;
  private final boolean forced;

  private PluginAttachRequest(
      PluginCall call, Volume volume, NodeId node, boolean readOnly, boolean forced) {
    super(call, volume, SecretUse.ATTACH);
    this.node = node;
    this.readOnly = readOnly;
    this.forced = forced;
  }

  public static NodeId thisNode(PluginCall call) {
    return NodeId.of(
        call.host().nodeName(),
        call.plugin().find(Attacher.class).map(Attacher::nodeIdentity).orElse(""));
  }

  public static Map<String, String> attach(
      PluginCall call, Volume volume, NodeId node, boolean readOnly) {
    return call.plugin()
        .find(Attacher.class)
        .map(
            attacher -> {
              call.scope().progress("attaching");
              return Map.copyOf(
                  attacher.attach(new PluginAttachRequest(call, volume, node, readOnly, false)));
            })
        .orElse(Map.of());
  }

  public static void detach(PluginCall call, Volume volume, NodeId node) {
    call.plugin()
        .find(Attacher.class)
        .ifPresent(
            attacher -> {
              call.scope().progress("detaching");
              attacher.detach(new PluginAttachRequest(call, volume, node, false, false));
            });
  }

  public static void fence(PluginCall call, Volume volume, NodeId node) {
    call.plugin()
        .require(Attacher.class, "shut a node out of its")
        .detach(new PluginAttachRequest(call, volume, node, false, true));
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
