package io.davit.api.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** A reply, read whole. */
public final class HttpResponse {
  private final int status;
  private final SortedMap<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final byte[] body;

  private HttpResponse(int status, Map<String, String> headers, byte[] body) {
    this.status = status;
    this.headers.putAll(headers);
    this.body = body.clone();
  }

  public static HttpResponse of(int status, Map<String, String> headers, byte[] body) {
    return new HttpResponse(status, headers, body);
  }

  public int status() {
    return status;
  }

  /** Returns the headers, whose names ignore case. Repeated ones are joined with commas. */
  public Map<String, String> headers() {
    return Collections.unmodifiableMap(headers);
  }

  public Optional<String> header(String name) {
    return Optional.ofNullable(headers.get(name));
  }

  public byte[] body() {
    return body.clone();
  }

  /** Returns the body as UTF-8 text. */
  public String text() {
    return new String(body, UTF_8);
  }
}
