package io.davit.core.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Finds a volume's PersistentVolume, which kubelet does not name when it stages it. Nothing is
 * watched: a guess at the name costs one small request, and the {@link HandleLabel} two. Only a
 * volume that neither finds costs a list of all.
 */
public final class VolumeSearch {
  private static final String VOLUMES = "/api/v1/persistentvolumes";

  private final KubernetesClient client;
  private final Cache<List<String>, String> namesSeen =
      Caffeine.newBuilder().maximumSize(5000).executor(Runnable::run).build();

  public VolumeSearch(KubernetesClient client) {
    this.client = client;
  }

  public Optional<Volume> byName(String name) {
    // The name becomes part of a path.
    Optional<JsonNode> found = get(VOLUMES + "/" + ObjectRef.of("any", name).name());
    if (found.filter(object -> !object.path("spec").has("csi")).isPresent()) {
      throw ErrorKind.UNSUPPORTED.error("volume %s is not a CSI volume", name);
    }
    return found.map(PersistentVolumes::readCsi);
  }

  /** Of several volumes with the handle, it returns a preferred one if there is any. */
  public Optional<Volume> byHandle(Volume told, Predicate<Volume> preferred) {
    Predicate<JsonNode> fits = object -> preferred.test(PersistentVolumes.readCsi(object));
    List<String> key = List.of(told.driver(), told.handle());
    Predicate<JsonNode> wanted = object -> key.equals(keyOf(object)) && fits.test(object);
    Stream<String> guesses =
        Stream.concat(
            Stream.ofNullable(namesSeen.getIfPresent(key)),
            HandleLabel.namesIn(told.handle(), told.attributes().values()));
    return firstOf(guesses, wanted)
        .or(() -> firstOf(labelledFor(told.handle()), wanted))
        .or(() -> search(key, fits))
        .map(PersistentVolumes::readCsi);
  }

  private Optional<JsonNode> firstOf(Stream<String> names, Predicate<JsonNode> wanted) {
    return names
        .distinct()
        .flatMap(name -> get(VOLUMES + "/" + name).stream())
        .filter(wanted)
        .findFirst();
  }

  /** Version 0 asks the server's cache rather than etcd. It may lag, so only names are taken. */
  private Stream<String> labelledFor(String handle) {
    String selector = URLEncoder.encode(HandleLabel.selectorFor(handle), UTF_8);
    return get(VOLUMES + "?resourceVersion=0&labelSelector=" + selector).stream()
        .flatMap(list -> list.path("items").valueStream())
        .filter(object -> keyOf(object).get(1).equals(handle))
        .map(Meta::name);
  }

  /** Reads a page at a time, since a large cluster's volumes would not fit the agent's heap. */
  private Optional<JsonNode> search(List<String> key, Predicate<JsonNode> fits) {
    Optional<JsonNode> sameHandle = Optional.empty();
    String next = "";
    do {
      JsonNode page =
          get(VOLUMES + "?limit=100&continue=" + URLEncoder.encode(next, UTF_8))
              .orElseGet(Json::object);
      for (JsonNode object : page.path("items")) {
        if (keyOf(object).get(0).equals(key.get(0))) {
          namesSeen.put(keyOf(object), object.path("metadata").path("name").asText());
        }
        if (key.equals(keyOf(object))) {
          if (fits.test(object)) {
            return Optional.of(object);
          }
          sameHandle = Optional.of(object);
        }
      }
      next = page.path("metadata").path("continue").asText("");
    } while (!next.isEmpty());
    return sameHandle;
  }

  private static List<String> keyOf(JsonNode object) {
    JsonNode source = object.path("spec").path("csi");
    return List.of(source.path("driver").asText(""), source.path("volumeHandle").asText(""));
  }

  private Optional<JsonNode> get(String path) {
    try {
      return Optional.ofNullable(client.raw(path)).map(Json::parse);
    } catch (KubernetesClientException e) {
      throw ClusterApi.translate("cannot read the PersistentVolume, which may hold overrides", e);
    }
  }
}
