package io.davit.plugins.glusterfs;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.api.host.HttpResponse;
import java.net.URI;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sends single signed requests. */
record HeketiConnection(Http http, HeketiAccess access, HeketiTokens tokens, Duration timeout) {
  HttpResponse get(String path) {
    return send("GET", path, request -> {});
  }

  HttpResponse get(String path, int maxReplyBytes) {
    return send("GET", path, request -> request.maxReplyBytes(maxReplyBytes));
  }

  /** Returns any reply but a refusal of the token. */
  HttpResponse send(String method, String path, @Nullable JsonNode body) {
    return send(
        method,
        path,
        request -> {
          if (body != null) {
            request.body(HeketiJson.bytes(body)).header("Content-Type", "application/json");
          }
        });
  }

  private HttpResponse send(String method, String path, Consumer<HttpRequest.Builder> settings) {
    HttpResponse reply = exchange(method, path, settings);
    if (reply.status() == 401 && tokens.renewKey()) {
      reply = exchange(method, path, settings);
    }
    if (reply.status() == 401 || reply.status() == 403) {
      String advice =
          reply.text().matches("(?s).*(clocks may differ|is expired|used before issued).*")
              ? "its clock and this machine's differ"
              : tokens.advice();
      throw HeketiErrors.quoting(
          ErrorKind.DENIED.error("Heketi refused the credentials: %s", advice), reply);
    }
    return reply;
  }

  private HttpResponse exchange(
      String method, String path, Consumer<HttpRequest.Builder> settings) {
    HttpRequest.Builder request =
        HttpRequest.builder(method, URI.create(access.url() + path)).timeout(timeout);
    settings.accept(request);
    access.certificates().ifPresent(request::trustedCertificates);
    // Sign the path without the URL's prefix: a proxy removes that before Heketi checks the token.
    tokens
        .sign(method, path)
        .ifPresent(token -> request.header("Authorization", "bearer " + token));
    try {
      return http.send(request.build());
    } catch (StorageException e) {
      throw HeketiErrors.explainingTls(e, access.certificates().isPresent());
    }
  }
}
