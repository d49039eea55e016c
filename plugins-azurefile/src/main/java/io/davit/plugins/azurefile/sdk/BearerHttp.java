package io.davit.plugins.azurefile.sdk;

import com.azure.core.credential.AccessToken;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.api.host.HttpResponse;
import io.davit.plugins.azurefile.model.Identity;
import io.davit.plugins.azurefile.model.ResourceGroup;
import io.davit.plugins.azurefile.model.SharedLoads;
import java.time.Duration;
import java.time.Instant;

/** Adds an identity's token to requests, and gets a new one when it is old or refused. */
final class BearerHttp implements Http {
  private static final Duration RENEW_BEFORE = Duration.ofMinutes(5);

  /** What a token is good for. */
  record Grant(Identity identity, String audience) {}

  private final Http http;
  private final ResourceGroup group;
  private final SharedLoads<Grant, AccessToken> tokens;
  private final Grant grant;

  BearerHttp(Http http, ResourceGroup group, SharedLoads<Grant, AccessToken> tokens) {
    this.http = http;
    this.group = group;
    this.tokens = tokens;
    this.grant = new Grant(group.identity(), group.audience());
  }

  @Override
  public HttpResponse send(HttpRequest request) {
    AccessToken token = token();
    if (token.getExpiresAt().toInstant().isBefore(Instant.now().plus(RENEW_BEFORE))) {
      token = renew(token);
    }
    HttpResponse reply = send(request, token);
    return Json.wellFormed(reply.status() == 401 ? send(request, renew(token)) : reply);
  }

  private HttpResponse send(HttpRequest request, AccessToken token) {
    HttpRequest.Builder signed =
        Transport.request(group.manager(), request.method(), request.uri()).body(request.body());
    request.headers().forEach(signed::header);
    return http.send(signed.header("Authorization", "Bearer " + token.getToken()).build());
  }

  private AccessToken renew(AccessToken stale) {
    tokens.drop(grant, stale);
    return token();
  }

  private AccessToken token() {
    return tokens.get(grant, () -> new SignIn(grant.identity(), grant.audience(), http).token());
  }
}
