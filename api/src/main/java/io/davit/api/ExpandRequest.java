package io.davit.api;

/** A volume to grow on its back end. */
public interface ExpandRequest extends VolumeRequest {
  /** Returns the least total size that it must have afterwards. */
  long sizeBytes();
}
