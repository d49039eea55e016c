package io.davit.api;

/**
 * Makes this node see that a device has grown. The runtime then grows the file system. The
 * {@linkplain io.davit.api package's description} has the rules that hold for every error.
 */
public interface NodeExpander {
  /**
   * Returns once the device has the back end's size. Davit calls it after {@link Expander#expand},
   * and only for a volume that is staged on this node {@linkplain Staged#asDevice as a device}.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the device cannot be reached or does
   *     not show its new size yet, or {@link ErrorKind#FAILED} if the rescan failed. After any kind
   *     the file system keeps its size and stays mounted, and a later try calls this method again.
   *     Do not throw {@link ErrorKind#NOT_FOUND}: callers take it to mean that the volume is not
   *     mounted here, so that nothing is left to do.
   */
  void refreshSize(NodeExpandRequest request);
}
