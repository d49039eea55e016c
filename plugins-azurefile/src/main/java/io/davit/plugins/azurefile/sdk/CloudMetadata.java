package io.davit.plugins.azurefile.sdk;

import io.davit.api.ErrorKind;
import io.davit.api.host.Caches;
import io.davit.api.host.Http;
import io.davit.api.host.HttpResponse;
import io.davit.api.host.Locks;
import io.davit.plugins.azurefile.model.Endpoint;
import io.davit.plugins.azurefile.model.SharedLoads;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Asks a Resource Manager for the other addresses of its cloud, which takes no sign-in. */
@Singleton
public final class CloudMetadata {
  private record Question(Endpoint manager, String cloud) {}

  private final Http http;
  private final SharedLoads<Question, Map<String, String>> answers;

  @Inject
  CloudMetadata(Http http, Caches caches, Locks locks) {
    this.http = http;
    answers = new SharedLoads<>("cloud", Duration.ofHours(1), caches, locks);
  }

  /** Returns the addresses under the names that a cloud configuration has for them. */
  public Map<String, String> describe(Endpoint manager, String cloud) {
    return answers.get(new Question(manager, cloud), () -> addresses(choose(manager, cloud)));
  }

  /** The reply lists one cloud or several. */
  private Map<?, ?> choose(Endpoint manager, String cloud) {
    URI uri = manager.origin().resolve("/metadata/endpoints?api-version=2019-05-01");
    HttpResponse reply = http.send(Transport.request(manager, "GET", uri).build());
    Object tree = Json.tree(reply.text()).filter(any -> reply.status() == 200).orElse(List.of());
    List<?> clouds = tree instanceof List<?> list ? list : List.of(tree);
    Object chosen =
        first(clouds, "name", cloud)
            .or(() -> first(clouds, "resourceManager", manager.origin().toString()))
            .orElse(clouds.size() == 1 ? clouds.get(0) : "");
    if (!(chosen instanceof Map<?, ?> description)) {
      throw ErrorKind.UNAVAILABLE.error(
          "%s does not describe its cloud (%d): set activeDirectoryEndpoint and storageEndpointSuffix",
          uri, reply.status());
    }
    return description;
  }

  private static Optional<Object> first(List<?> clouds, String field, String wanted) {
    return clouds.stream()
        .filter(
            one ->
                wanted.equalsIgnoreCase(
                    Json.fieldsOf(one).getOrDefault(field, "").replaceFirst("/$", "")))
        .<Object>map(one -> one)
        .findFirst();
  }

  private static Map<String, String> addresses(Map<?, ?> cloud) {
    Map<String, String> fields = new HashMap<>();
    Object login = cloud.get("authentication");
    Optional.ofNullable(Json.fieldsOf(login).get("loginEndpoint"))
        .ifPresent(address -> fields.put("activeDirectoryEndpoint", address));
    Optional.ofNullable(Json.fieldsOf(cloud.get("suffixes")).get("storage"))
        .ifPresent(suffix -> fields.put("storageEndpointSuffix", suffix));
    if (login instanceof Map<?, ?> object
        && object.get("audiences") instanceof List<?> audiences
        && !audiences.isEmpty()) {
      fields.put("tokenAudience", String.valueOf(audiences.get(0)));
    }
    return fields;
  }
}
