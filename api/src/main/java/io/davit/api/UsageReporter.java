package io.davit.api;

/**
 * Reports how much one volume holds, without a mount. It changes nothing, and may run beside any
 * other call. The {@linkplain io.davit.api package's description} has the rules that hold for every
 * error.
 */
public interface UsageReporter {
  /**
   * Returns the space that the volume's own data takes, and never that of its whole pool.
   *
   * @throws StorageException {@link ErrorKind#NOT_FOUND} if the volume is gone, {@link
   *     ErrorKind#UNAVAILABLE} if the back end cannot be seen, or {@link ErrorKind#DENIED} if it
   *     refuses the credentials. After any kind Davit shows the usage as unknown.
   */
  VolumeUsage usage(VolumeRequest request);
}
