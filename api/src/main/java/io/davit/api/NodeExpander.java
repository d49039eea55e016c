package io.davit.api;

import java.nio.file.Path;

/** Makes this node see that a device has grown. The runtime then grows the file system. */
public interface NodeExpander {
  /** Returns once {@code device}, as {@link Mounter#stage} named it, has the back end's size. */
  void refreshSize(VolumeRequest request, Path device);
}
