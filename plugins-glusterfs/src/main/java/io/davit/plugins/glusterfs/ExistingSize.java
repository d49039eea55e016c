package io.davit.plugins.glusterfs;

import io.davit.api.ErrorKind;
import io.davit.api.ProvisionRequest;
import io.davit.api.Sizes;
import io.davit.api.StorageException;

/** Checks that what an earlier try made has a size that fits the present request. */
final class ExistingSize {
  private ExistingSize() {}

  static void check(ProvisionRequest request, String name, long bytes) {
    StorageException different =
        ErrorKind.ALREADY_EXISTS.error(
            "%s exists with another size, %s", name, Sizes.format(bytes));
    long fitted;
    try {
      fitted = request.sizeBytes(1, bytes);
    } catch (StorageException aboveLimit) {
      throw different.withCause(aboveLimit);
    }
    if (fitted != bytes) {
      throw different;
    }
  }
}
