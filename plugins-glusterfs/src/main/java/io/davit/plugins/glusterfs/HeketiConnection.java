package io.davit.plugins.glusterfs;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.api.host.HttpResponse;
import java.net.URI;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Sends single signed requests. */
record HeketiConnection(Http http, HeketiAccess access, HeketiTokens tokens, Duration timeout) {
  private static final byte[] NO_BODY = new byte[0];

  HttpResponse get(String path) {
    return send("GET", path, null);
  }

  /** Returns any reply but a refusal of the token. */
  HttpResponse send(String method, String path, @Nullable JsonNode body) {
    HttpResponse reply = exchange(method, path, body);
    if (reply.status() == 401 && tokens.renewKey()) {
      reply = exchange(method, path, body);
    }
    if (reply.status() == 401 || reply.status() == 403) {
      String advice =
          reply.text().matches("(?s).*(clocks may differ|is expired).*")
              ? "its clock and this machine's differ"
              : tokens.advice();
      throw HeketiErrors.quoting(
          ErrorKind.DENIED.error("Heketi refused the credentials: %s", advice), reply);
    }
    return reply;
  }

  private HttpResponse exchange(String method, String path, @Nullable JsonNode body) {
    HttpRequest.Builder request =
        HttpRequest.builder(method, URI.create(access.url() + path))
            .timeout(timeout)
            .body(body == null ? NO_BODY : HeketiJson.bytes(body));
    if (body != null) {
      request.header("Content-Type", "application/json");
    }
    access.certificates().ifPresent(request::trustedCertificates);
    // Sign the path without the URL's prefix: a proxy removes that before Heketi checks the token.
    tokens
        .sign(method, path)
        .ifPresent(token -> request.header("Authorization", "bearer " + token));
    return http.send(request.build());
  }
}
