package io.davit.plugins.azurefile.sdk;

import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.Backoff;
import io.davit.api.Request;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.api.host.HttpResponse;
import io.davit.plugins.azurefile.model.Waiting;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Repeats a request that Azure throttles or fumbles, within the call's deadline. A pause that one
 * call is given holds for all that would ask the same of the same subscription or account.
 */
final class PatientHttp implements Http {
  static final Duration LONGEST_PAUSE = Duration.ofMinutes(20);
  static final String METADATA_HEADER = "Metadata";

  /** What the instance metadata service answers while it is being updated. */
  static final Set<Integer> UPDATING = Set.of(404, 410);

  private static final Duration LONGEST_UPDATE = Duration.ofSeconds(70);
  private static final Set<Integer> PASSING = Set.of(408, 429, 500, 502, 503, 504);
  private static final int RETRIES_OF_ERRORS = 2;

  private final Http http;
  private final Request call;
  private final Cache<String, Instant> pauses;
  private final String scope;

  PatientHttp(Http http, Request call, Cache<String, Instant> pauses, String scope) {
    this.http = http;
    this.call = call;
    this.pauses = pauses;
    this.scope = scope;
  }

  @Override
  public HttpResponse send(HttpRequest request) {
    String kind = request.method() + " " + request.uri().getAuthority() + " " + scope;
    int errors = 0;
    Backoff backoff = Waiting.backoff(call);
    while (true) {
      keepPause(kind);
      HttpResponse reply = sendPastUpdate(request);
      if (!PASSING.contains(reply.status())) {
        return reply;
      }
      Duration own = backoff.next();
      Optional<Duration> asked = retryAfter(reply.headers());
      if (reply.status() == 429 || asked.isPresent()) {
        Duration pause = Collections.max(List.of(asked.orElse(own), own));
        pauses.asMap().merge(kind, Instant.now().plus(pause), (a, b) -> a.isAfter(b) ? a : b);
      }
      if (reply.status() != 429) {
        if (errors++ == RETRIES_OF_ERRORS) {
          return reply;
        }
        Waiting.pause(call, own, "Azure answered " + reply.status());
      }
    }
  }

  private HttpResponse sendPastUpdate(HttpRequest request) {
    Backoff backoff = Waiting.backoff(call);
    Duration waited = Duration.ZERO;
    while (true) {
      HttpResponse reply = http.send(request);
      if (!request.headers().containsKey(METADATA_HEADER)
          || !UPDATING.contains(reply.status())
          || waited.compareTo(LONGEST_UPDATE) > 0) {
        return reply;
      }
      Duration pause = backoff.next();
      Waiting.pause(
          call, pause, "the instance metadata service is being updated (" + reply.status() + ")");
      waited = waited.plus(pause);
    }
  }

  private void keepPause(String kind) {
    Instant until = pauses.getIfPresent(kind);
    Instant now = Instant.now();
    if (until != null && now.isBefore(until)) {
      Waiting.pause(
          call, Duration.between(now, until).plusMillis(1), "Azure is throttling requests");
    }
  }

  /** Reads the pause that a reply asks for, from headers whose names ignore case. */
  static Optional<Duration> retryAfter(Map<String, String> headers) {
    String millis =
        headers.getOrDefault("x-ms-retry-after-ms", headers.getOrDefault("retry-after-ms", ""));
    String text = headers.getOrDefault("retry-after", "").strip();
    Duration asked;
    try {
      if (millis.matches("\\d{1,12}")) {
        asked = Duration.ofMillis(Long.parseLong(millis));
      } else if (text.matches("\\d{1,12}")) {
        asked = Duration.ofSeconds(Long.parseLong(text));
      } else {
        asked = Duration.between(Instant.now(), RFC_1123_DATE_TIME.parse(text, Instant::from));
      }
    } catch (DateTimeParseException e) {
      return Optional.empty();
    }
    return Optional.of(
        asked.isNegative() ? Duration.ZERO : Collections.min(List.of(asked, LONGEST_PAUSE)));
  }
}
