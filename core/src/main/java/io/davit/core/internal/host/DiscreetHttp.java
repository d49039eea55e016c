package io.davit.core.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.Secret;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.api.host.HttpResponse;

/**
 * Takes a request's token out of an error reply that quotes it, as a proxy's may. A token is made
 * from a Secret rather than read from one, so nothing else would mask it in the call's errors.
 */
record DiscreetHttp(Http client) implements Http {
  /** Anything shorter is no token, and replacing it would garble the reply. */
  private static final int SHORTEST_TOKEN = 8;

  @Override
  public HttpResponse send(HttpRequest request) {
    HttpResponse reply = client.send(request);
    String header = request.headers().getOrDefault("Authorization", "");
    String token = header.substring(header.indexOf(' ') + 1);
    if (reply.status() < 300 || token.length() < SHORTEST_TOKEN || !reply.text().contains(token)) {
      return reply;
    }
    return HttpResponse.of(
        reply.status(), reply.headers(), reply.text().replace(token, Secret.MASK).getBytes(UTF_8));
  }
}
