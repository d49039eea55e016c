package io.davit.api.host;

import io.davit.api.ErrorKind;

/** An HTTP client that follows no redirect and repeats no request. */
public interface Http {
  /**
   * Sends a request and returns the reply, whatever its status. An address that the operator has
   * barred is {@link ErrorKind#DENIED}. No reply is {@link ErrorKind#UNAVAILABLE} if the request
   * was never sent or is a GET or HEAD, and otherwise {@link ErrorKind#OUTCOME_UNKNOWN}.
   */
  HttpResponse send(HttpRequest request);
}
