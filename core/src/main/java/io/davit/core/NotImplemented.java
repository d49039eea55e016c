package io.davit.core;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;

/** What a default method throws in a fake or a wrapper that was written before the method. */
final class NotImplemented {
  private NotImplemented() {}

  static StorageException by(Object implementation, String method) {
    return ErrorKind.UNSUPPORTED.error(
        "%s does not implement %s", implementation.getClass().getName(), method);
  }
}
