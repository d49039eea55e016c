package io.davit.core.internal.calls;

import io.davit.api.ErrorKind;
import io.davit.core.Operation;

/**
 * How the front ends report and retry each kind of error. {@code FailureRules} has what it does to
 * data.
 */
public final class ErrorPolicy {
  /** How a controller goes on after an error. */
  public enum Retry {
    /** With growing pauses. */
    SOON,
    /** Rarely: only a change by someone can help. */
    SLOWLY
  }

  private ErrorPolicy() {}

  /**
   * Returns the exit code. 2 promises that nothing changed, so only a failed validation gets it.
   */
  public static int exitCode(ErrorKind kind, Operation operation) {
    return operation == Operation.VALIDATE && isRefusal(kind) ? 2 : 1;
  }

  /** Returns the name of the gRPC status code that CSI gives this error. */
  public static String grpcStatus(ErrorKind kind, Operation operation) {
    return switch (kind) {
      case INVALID -> "INVALID_ARGUMENT";
      case UNSUPPORTED ->
          operation == Operation.STAGE || operation == Operation.PUBLISH
              ? "FAILED_PRECONDITION"
              : "INVALID_ARGUMENT";
      case OUT_OF_RANGE -> "OUT_OF_RANGE";
      case NOT_FOUND -> "NOT_FOUND";
      case ALREADY_EXISTS -> "ALREADY_EXISTS";
      case IN_USE -> "FAILED_PRECONDITION";
      case BUSY -> "ABORTED";
      // A resizer keeps retrying RESOURCE_EXHAUSTED, and the user could never lower the request.
      case NO_ROOM -> operation == Operation.EXPAND ? "OUT_OF_RANGE" : "RESOURCE_EXHAUSTED";
      case DENIED -> "PERMISSION_DENIED";
      case UNAVAILABLE -> "UNAVAILABLE";
      case FAILED -> "INTERNAL";
      // To a provisioner, UNKNOWN would mean that nothing was created.
      case OUTCOME_UNKNOWN -> operation.changes() ? "DEADLINE_EXCEEDED" : "UNKNOWN";
    };
  }

  public static Retry retry(ErrorKind kind, Operation operation) {
    boolean infeasible = operation == Operation.EXPAND && kind == ErrorKind.NOT_FOUND;
    return isRefusal(kind) || infeasible ? Retry.SLOWLY : Retry.SOON;
  }

  private static boolean isRefusal(ErrorKind kind) {
    return kind == ErrorKind.INVALID
        || kind == ErrorKind.UNSUPPORTED
        || kind == ErrorKind.OUT_OF_RANGE;
  }
}
