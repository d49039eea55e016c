package io.davit.api;

/** Grows volumes on the back end. */
public interface Expander {
  /** Makes the volume's total size at least {@code sizeBytes}. It never shrinks. */
  Expansion expand(VolumeRequest request, long sizeBytes);
}
