package io.davit.core;

import io.davit.api.ErrorKind;

/**
 * How a front end reports and retries an error. Davit's command line, CSI server and controller all
 * follow this one table, and a front end of your own can too.
 */
public final class ErrorHandling {
  private ErrorHandling() {}

  /**
   * Returns a command's exit code. 2 promises that nothing changed, so only a failed validation
   * gets it; every other error gets 1.
   */
  public static int exitCode(ErrorKind kind, Operation operation) {
    return operation == Operation.VALIDATE && isRefusal(kind) ? 2 : 1;
  }

  /** Returns the name of the gRPC status code that CSI gives this error, such as "NOT_FOUND". */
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

  /**
   * Returns whether to try again soon, with growing pauses. If not, the call will fail until
   * someone changes the request or the back end, so try it only rarely.
   */
  public static boolean shouldRetrySoon(ErrorKind kind, Operation operation) {
    boolean infeasible = operation == Operation.EXPAND && kind == ErrorKind.NOT_FOUND;
    return !isRefusal(kind) && !infeasible;
  }

  private static boolean isRefusal(ErrorKind kind) {
    return kind == ErrorKind.INVALID
        || kind == ErrorKind.UNSUPPORTED
        || kind == ErrorKind.OUT_OF_RANGE;
  }
}
