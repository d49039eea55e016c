package io.davit.api;

import java.nio.file.Path;
import java.util.Map;

/**
 * Looks after the connections, or paths, through which this node reaches the volumes that are
 * {@linkplain Staged#asDevice staged as devices}. The {@linkplain io.davit.api package's
 * description} has the rules that hold for every error.
 */
public interface PathKeeper {
  /**
   * Returns the paths of each device. Davit asks every few seconds, for all devices at once and
   * without their locks. So read only what this node knows, and change nothing. Leave out a device
   * of which you cannot tell.
   *
   * @throws StorageException {@link ErrorKind#FAILED}, or any other kind, if the paths cannot be
   *     read. They then count as unknown, and not as lost.
   */
  Map<Path, DevicePaths> paths(PathsRequest request);

  /**
   * Connects a device's lost paths again. The device is in use, so leave it and its working paths
   * alone. Succeeds if no path is lost.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if a path stays lost, or {@link
   *     ErrorKind#DENIED} if the credentials are refused. After any kind the volume stays mounted,
   *     and Davit tries again later.
   */
  void restorePaths(RestorePathsRequest request);
}
