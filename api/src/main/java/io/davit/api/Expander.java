package io.davit.api;

/** Grows volumes on the back end. */
public interface Expander {
  /** Makes the volume's total size at least the requested one. It never shrinks. */
  Expansion expand(ExpandRequest request);
}
