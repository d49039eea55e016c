package io.davit.api;

import java.util.Optional;

/** A volume, and the node to let in or shut out. */
public interface AttachRequest extends VolumeRequest {
  String nodeName();

  /** Returns that node's {@link Attacher#nodeIdentity}. A detach may know only the name. */
  Optional<String> nodeIdentity();

  boolean readOnly();

  /**
   * Returns true if the node may still be writing. A plugin that cannot shut it out must then fail
   * with {@link ErrorKind#UNSUPPORTED}.
   */
  boolean forced();
}
