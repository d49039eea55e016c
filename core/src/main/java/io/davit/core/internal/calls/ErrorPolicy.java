package io.davit.core.internal.calls;

import io.davit.api.ErrorKind;
import io.davit.core.ErrorHandling;
import io.davit.core.Operation;

/** Goes once the command line calls {@link ErrorHandling#exitCode}. */
public final class ErrorPolicy {
  private ErrorPolicy() {}

  public static int exitCode(ErrorKind kind, Operation operation) {
    return ErrorHandling.exitCode(kind, operation);
  }
}
