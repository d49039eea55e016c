package io.davit.plugins.azurefile.sdk;

import com.azure.core.http.HttpClient;
import com.azure.core.http.HttpPipeline;
import com.azure.core.http.HttpPipelineBuilder;
import com.azure.core.http.policy.HttpPipelinePolicy;
import com.azure.core.util.Context;
import io.davit.api.ErrorKind;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.plugins.azurefile.model.Endpoint;
import java.net.URI;
import java.util.Locale;
import java.util.Set;
import reactor.core.publisher.Mono;

/**
 * Presents the host's HTTP client to the SDK. It sends on the calling thread, which carries the
 * deadline, and to one endpoint only, so that no link in a reply can lead a token elsewhere.
 */
final class Transport implements HttpClient {
  /** The host's client sets these itself. */
  private static final Set<String> FRAMING = Set.of("content-length", "host");

  private final Endpoint endpoint;
  private final Http http;

  private Transport(Endpoint endpoint, Http http) {
    this.endpoint = endpoint;
    this.http = http;
  }

  /** Returns a pipeline with none of the SDK's own retries, which know nothing of deadlines. */
  static HttpPipeline pipeline(Endpoint endpoint, Http http, HttpPipelinePolicy... policies) {
    return new HttpPipelineBuilder()
        .httpClient(new Transport(endpoint, http))
        .policies(policies)
        .build();
  }

  static HttpRequest.Builder request(Endpoint endpoint, String method, URI uri) {
    return directRequest(endpoint, method, uri).allowProxy();
  }

  static HttpRequest.Builder directRequest(Endpoint endpoint, String method, URI uri) {
    if (!endpoint.serves(uri)) {
      throw ErrorKind.FAILED
          .error("a reply from %s points to another server", endpoint.origin())
          .withDetail("it points to " + uri.getHost());
    }
    HttpRequest.Builder request = HttpRequest.builder(method, uri);
    endpoint.certificates().ifPresent(request::trustedCertificates);
    return endpoint.operatorAddress() ? request.operatorAddress() : request;
  }

  @Override
  public Mono<com.azure.core.http.HttpResponse> send(com.azure.core.http.HttpRequest request) {
    return Mono.fromCallable(() -> sendSync(request, Context.NONE));
  }

  @Override
  public com.azure.core.http.HttpResponse sendSync(
      com.azure.core.http.HttpRequest request, Context context) {
    HttpRequest.Builder copy =
        request(endpoint, request.getHttpMethod().name(), URI.create(request.getUrl().toString()));
    request.getHeaders().stream()
        .filter(header -> !FRAMING.contains(header.getName().toLowerCase(Locale.ROOT)))
        .forEach(header -> copy.header(header.getName(), header.getValue()));
    if (request.getBodyAsBinaryData() != null) {
      copy.body(request.getBodyAsBinaryData().toBytes());
    }
    return new WholeResponse(request, http.send(copy.build()));
  }
}
