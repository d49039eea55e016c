package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;

/** A mount that was tried and is not in the table. */
public final class MountFailedException extends StorageException {
  private static final long serialVersionUID = 1L;

  private final String output;

  public MountFailedException(MountCall call, CommandResult result) {
    super(
        ErrorKind.FAILED,
        "%s is not mounted (mount exited with %d): %s"
            .formatted(call.source(), result.exitCode(), result.summary()));
    output = result.summary();
  }

  /** Returns what the mount helper printed, with secrets masked. */
  public String output() {
    return output;
  }
}
