package io.davit.plugins.glusterfs;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.Request;
import io.davit.api.host.Caches;
import io.davit.api.host.Http;
import io.davit.api.host.Secrets;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.net.URI;
import java.time.Clock;
import java.time.Duration;

/** Opens a client for each call, and keeps what calls to one server share. */
@Singleton
final class HeketiClients {
  private final Http http;
  private final Secrets secrets;
  private final Caches caches;
  private final Clock clock;
  private final Cache<URI, HeketiServer> servers;

  @Inject
  HeketiClients(Http http, Secrets secrets, Caches caches, Clock clock) {
    this.http = http;
    this.secrets = secrets;
    this.caches = caches;
    this.clock = clock;
    servers = caches.create(Duration.ofHours(12), 100);
  }

  HeketiClient open(HeketiAccess access, Request request) {
    return open(access, request, Duration.ofSeconds(30));
  }

  HeketiClient open(HeketiAccess access, Request request, Duration exchangeTimeout) {
    HeketiTokens tokens = new HeketiTokens(access, request, secrets, clock);
    return new HeketiClient(
        new HeketiConnection(http, access, tokens, exchangeTimeout),
        servers.get(access.url(), url -> new HeketiServer(caches)),
        request);
  }
}
