package io.davit.api;

/** A call about a volume that exists. */
public interface VolumeRequest extends Request {
  Volume volume();
}
