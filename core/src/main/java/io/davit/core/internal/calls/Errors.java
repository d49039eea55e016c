package io.davit.core.internal.calls;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Operation;
import io.davit.core.internal.host.CallScope;

/** Turns whatever a call threw into an error with a kind, no secret, and no class of the plugin. */
final class Errors {
  private static final int MAX_CAUSES = 8;

  private Errors() {}

  static StorageException forCaller(Throwable thrown, PluginCall call, Operation operation) {
    if (thrown instanceof CopyInProgressException progress) {
      return new CopyInProgressException(progress.doneBytes(), progress.totalBytes().orElse(0));
    }
    CallScope scope = call.scope();
    StorageException error;
    Throwable cause;
    if (thrown instanceof StorageException typed) {
      boolean harmless = typed.kind() == ErrorKind.OUTCOME_UNKNOWN && !operation.changes();
      error =
          new StorageException(
              harmless ? ErrorKind.UNAVAILABLE : typed.kind(), scope.mask(typed.getMessage()));
      if (typed.detail().isPresent()) {
        error = error.withDetail(scope.mask(typed.detail().get()));
      }
      cause = typed.getCause();
    } else {
      // Its message may quote a server, so it is for the operator.
      error =
          (operation.changes() ? ErrorKind.OUTCOME_UNKNOWN : ErrorKind.FAILED)
              .error(
                  "plugin %s threw %s during %s",
                  call.plugin().id(), thrown.getClass().getName(), operation)
              .withDetail(scope.mask(thrown.toString()));
      cause = thrown;
    }
    if (cause != null) {
      error = error.withCause(copy(cause, scope, 1));
    }
    error.setStackTrace(thrown.getStackTrace());
    return error;
  }

  private static Throwable copy(Throwable original, CallScope scope, int depth) {
    Throwable next = original.getCause();
    Throwable copy =
        new Exception(
            scope.mask(original.toString()),
            next == null || depth == MAX_CAUSES ? null : copy(next, scope, depth + 1));
    copy.setStackTrace(original.getStackTrace());
    return copy;
  }
}
