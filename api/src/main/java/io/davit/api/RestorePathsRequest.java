package io.davit.api;

import java.nio.file.Path;

/** A staged volume that has lost a path. */
public interface RestorePathsRequest extends VolumeRequest {
  /** Returns its device, as {@link Mounter#stage} named it. */
  Path device();
}
