package io.davit.plugins.azurefile.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.azure.core.http.HttpHeaderName;
import com.azure.core.http.HttpHeaders;
import com.azure.core.http.HttpRequest;
import com.azure.core.http.HttpResponse;
import com.azure.core.util.BinaryData;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A reply of the host's client, as the SDK wants it. */
final class WholeResponse extends HttpResponse {
  private final int status;
  private final HttpHeaders headers;
  private final byte[] body;

  WholeResponse(HttpRequest request, io.davit.api.host.HttpResponse reply) {
    super(request);
    status = reply.status();
    headers = new HttpHeaders();
    // The SDK finds a share's metadata only under a lower-case prefix, which a proxy may change.
    reply
        .headers()
        .forEach(
            (name, value) ->
                headers.set(
                    HttpHeaderName.fromString(name.replaceFirst("(?i)^x-ms-meta-", "x-ms-meta-")),
                    value));
    body = reply.body();
  }

  @Override
  public int getStatusCode() {
    return status;
  }

  @Override
  @SuppressWarnings("deprecation") // The SDK deprecates this method, yet leaves it abstract.
  public String getHeaderValue(String name) {
    return headers.getValue(HttpHeaderName.fromString(name));
  }

  @Override
  public HttpHeaders getHeaders() {
    return headers;
  }

  @Override
  public Flux<ByteBuffer> getBody() {
    return Mono.fromSupplier(() -> ByteBuffer.wrap(body)).flux();
  }

  @Override
  public BinaryData getBodyAsBinaryData() {
    return BinaryData.fromBytes(body);
  }

  @Override
  public Mono<byte[]> getBodyAsByteArray() {
    return body.length == 0 ? Mono.empty() : Mono.just(body);
  }

  @Override
  public Mono<String> getBodyAsString() {
    return getBodyAsString(UTF_8);
  }

  @Override
  public Mono<String> getBodyAsString(Charset charset) {
    return getBodyAsByteArray().map(bytes -> new String(bytes, charset));
  }

  @Override
  public HttpResponse buffer() {
    return this;
  }
}
