package io.davit.api;

/** Makes this node see that a device has grown. The runtime then grows the file system. */
public interface NodeExpander {
  /** Returns once the device has the back end's size. */
  void refreshSize(NodeExpandRequest request);
}
