package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;

/** The software that exports a pool's files. Every method can be repeated. */
interface TargetServer {
  /** Fails, having changed nothing, if a new volume could not be exported. */
  void checkReady(VolumeRecord record);

  /**
   * Makes the target what the record says, now and after a restart. Initiators that the record does
   * not name are thrown out before any other is let in.
   */
  void export(VolumeRecord record);

  /** Fails with {@link ErrorKind#IN_USE} if the target cannot show the record's size for now. */
  void checkGrowable(VolumeRecord record);

  /** Removes the target, now and for restarts. The file stays. */
  void remove(VolumeRecord record);
}
