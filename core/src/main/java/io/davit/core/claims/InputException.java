package io.davit.core.claims;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;

/** Input was refused by the checks that come before any work, so nothing has changed. */
public final class InputException extends StorageException {
  private static final long serialVersionUID = 1L;

  /** Takes a message with one problem on each line. */
  public InputException(ErrorKind kind, String message) {
    super(kind, message);
  }

  /** Marks an error as having come from a check. */
  public InputException(StorageException refusal) {
    this(refusal.kind(), refusal.getMessage());
    setStackTrace(refusal.getStackTrace());
  }
}
