package io.davit.api;

import java.util.Map;

/** Decides on the back end which nodes may use a volume. */
public interface Attacher {
  /** Returns how the back end knows this node, such as an initiator name. Runs on the node. */
  String nodeIdentity();

  /** Lets a node in. The result, which holds no secret, reaches {@link StageRequest#attachment}. */
  Map<String, String> attach(AttachRequest request);

  /** Shuts a node out, with no help from it. Succeeds if it was not attached. */
  void detach(AttachRequest request);
}
