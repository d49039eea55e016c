package io.davit.api;

import java.util.Map;

/**
 * Decides on the back end which nodes may use a volume. Davit attaches a node before {@link
 * Mounter#stage}, and detaches it after {@link Mounter#unstage}. In a cluster the controller does
 * both, so they may run on another machine than the node. The {@linkplain io.davit.api package's
 * description} has the rules that hold for every error.
 */
public interface Attacher {
  /**
   * Returns how the back end knows this node, such as an initiator name. Runs on the node.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the node is not set up for this back
   *     end. After any kind, what needed the identity fails: a mount, an unmount, or the node's
   *     registration with a CSI client.
   */
  String nodeIdentity();

  /**
   * Lets a node in. Succeeds if it is attached already. The result, which holds no secret, reaches
   * {@link StageRequest#attachment}.
   *
   * @throws StorageException {@link ErrorKind#IN_USE} if another node has the volume and they
   *     cannot share it, {@link ErrorKind#NOT_FOUND} if the volume is gone, {@link
   *     ErrorKind#DENIED} if the back end refuses the credentials, or {@link ErrorKind#FAILED} if
   *     it answered with another error. Throw these only if the node has not been let in, because
   *     {@link #detach} may not follow.
   *     <p>{@link ErrorKind#UNAVAILABLE}, {@link ErrorKind#BUSY} or {@link
   *     ErrorKind#OUTCOME_UNKNOWN} if the attach may yet take effect. Davit then treats the node as
   *     attached until a {@link #detach} has succeeded.
   *     <p>After any kind the volume is not staged. A failed mount from the command line or the
   *     Java API detaches at once, if it has time left and the volume has no other user here.
   */
  Map<String, String> attach(AttachRequest request);

  /**
   * Shuts a node out, with no help from it. Succeeds if it was not attached, or the volume is gone.
   *
   * @throws StorageException {@link ErrorKind#UNSUPPORTED} if the request is {@linkplain
   *     AttachRequest#forced forced} and the back end cannot stop the node from writing. {@link
   *     ErrorKind#UNAVAILABLE} if the back end cannot be seen, {@link ErrorKind#DENIED} if it
   *     refuses the credentials, or {@link ErrorKind#OUTCOME_UNKNOWN} if it gave no answer. No kind
   *     counts as success, not even {@link ErrorKind#NOT_FOUND}: the attachment stays on record,
   *     and keeps the volume from being deleted until a later try succeeds.
   */
  void detach(AttachRequest request);
}
