package io.davit.api;

import java.nio.file.Path;

/** A staged volume that has grown on its back end. */
public interface NodeExpandRequest extends VolumeRequest {
  /** Returns its device, as {@link Mounter#stage} named it. */
  Path device();
}
