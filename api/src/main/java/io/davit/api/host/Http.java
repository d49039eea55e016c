package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;

/** An HTTP client that follows no redirect and repeats no request. */
public interface Http {
  /**
   * Sends a request and returns the reply, whatever its status.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the request was never sent: the name
   *     does not resolve, or the connection or TLS failed. {@link ErrorKind#DENIED} if the operator
   *     has barred the address, or {@link ErrorKind#INVALID} if the trusted certificates are not
   *     PEM.
   *     <p>A reply that is late, cut off or too large is {@code UNAVAILABLE} for a GET or HEAD, and
   *     {@link ErrorKind#OUTCOME_UNKNOWN} for any other method.
   */
  HttpResponse send(HttpRequest request);
}
