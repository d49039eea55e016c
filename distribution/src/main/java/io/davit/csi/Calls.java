package io.davit.csi;

import io.davit.api.ErrorKind;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import io.davit.core.ErrorHandling;
import io.davit.core.Operation;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers one driver's calls, and turns failures into status codes. It is given a volume's id and
 * never a request, whose text form would show its secrets.
 *
 * <p>A changing call runs on after its caller has given up: a client's deadline is often shorter
 * than formatting or provisioning takes. The repeat is ABORTED until the work ends, and then
 * succeeds.
 */
final class Calls {
  private static final Logger LOG = LoggerFactory.getLogger(Calls.class);
  private static final String WHOLE = "";

  private final String driver;
  private final Map<String, Set<String>> busyParts = new HashMap<>();

  Calls(String driver) {
    this.driver = driver;
  }

  static <T> void reply(StreamObserver<T> caller, T response) {
    caller.onNext(response);
    caller.onCompleted();
  }

  /** Returns a field that the specification requires. */
  static String required(String field, String value) {
    if (value.isEmpty()) {
      throw ErrorKind.INVALID.error("%s is missing", field);
    }
    return value;
  }

  static StorageException unknown(String kind, String id) {
    return ErrorKind.NOT_FOUND.error("there is no %s with the id \"%s\"", kind, id);
  }

  /** Returns a request's secrets, if it has any. */
  static Optional<SecretData> secret(Map<String, String> secrets) {
    return secrets.isEmpty() ? Optional.empty() : Optional.of(SecretData.ofText(secrets));
  }

  <T> void answer(StreamObserver<T> caller, Operation operation, String volume, Supplier<T> work) {
    T response;
    try {
      response = work.get();
    } catch (RuntimeException failure) {
      Status status = status(failure, operation);
      LOG.warn(
          "{}: {} {}: {}: {}{}",
          driver,
          operation,
          volume,
          status.getCode(),
          status.getDescription(),
          failure instanceof StorageException known
              ? known.detail().map("\n"::concat).orElse("")
              : "");
      caller.onError(status.asRuntimeException());
      return;
    }
    if (operation.changes()) {
      LOG.info("{}: {} {}: done", driver, operation, volume);
    }
    reply(caller, response);
  }

  boolean isBusy(String volume) {
    synchronized (busyParts) {
      return busyParts.containsKey(volume);
    }
  }

  /** Does work on a volume, unless any other is under way. */
  <T> T alone(String volume, Supplier<T> work) {
    return beside(volume, WHOLE, work);
  }

  /** Runs work on one target of a volume. Work on its other targets may run at the same time. */
  <T> T beside(String volume, String part, Supplier<T> work) {
    synchronized (busyParts) {
      Set<String> parts = busyParts.computeIfAbsent(volume, unused -> new HashSet<>());
      if (!parts.isEmpty()
          && (part.equals(WHOLE) || parts.contains(WHOLE) || parts.contains(part))) {
        throw ErrorKind.BUSY.error("an earlier call for volume %s has not ended yet", volume);
      }
      parts.add(part);
    }
    try {
      return work.get();
    } finally {
      synchronized (busyParts) {
        busyParts.computeIfPresent(
            volume, (unused, parts) -> parts.remove(part) && parts.isEmpty() ? null : parts);
      }
    }
  }

  /** Leaves out an error's detail, since kubelet shows the description to tenants. */
  private static Status status(RuntimeException failure, Operation operation) {
    if (failure instanceof StatusRuntimeException chosen) {
      return chosen.getStatus();
    }
    if (failure instanceof StorageException known) {
      return status(known.kind(), operation).withDescription(known.getMessage());
    }
    LOG.error("{} failed unexpectedly", operation, failure);
    return status(ErrorKind.OUTCOME_UNKNOWN, operation)
        .withDescription("an unexpected error, which the driver has logged");
  }

  private static Status status(ErrorKind kind, Operation operation) {
    return Status.Code.valueOf(ErrorHandling.grpcStatus(kind, operation)).toStatus();
  }
}
