package io.davit.csi;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds a volume's PersistentVolume, which kubelet does not name when it stages it. Nothing is
 * watched: a guess at the name costs one small request, and only a wrong guess costs a list.
 */
public final class ClusterVolumes implements VolumeLookup {
  private static final String VOLUMES = "/api/v1/persistentvolumes";
  private static final Pattern PROVISIONED_NAME =
      Pattern.compile("pvc-\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private final KubernetesClient client;
  private final Cache<List<String>, String> namesSeen =
      Caffeine.newBuilder().maximumSize(5000).executor(Runnable::run).build();

  public ClusterVolumes(KubernetesClient client) {
    this.client = client;
  }

  @Override
  public Optional<Volume> find(Volume told) {
    List<String> key = List.of(told.driver(), told.handle());
    Stream<String> inText =
        PROVISIONED_NAME
            .matcher(told.handle() + " " + told.attributes().values())
            .results()
            .map(MatchResult::group);
    return Stream.concat(Stream.ofNullable(namesSeen.getIfPresent(key)), inText)
        .distinct()
        .flatMap(name -> get(VOLUMES + "/" + name).stream())
        .filter(object -> key.equals(keyOf(object)) && fits(object, told))
        .findFirst()
        .or(() -> search(key, told))
        .map(PersistentVolumes::readCsi);
  }

  /**
   * Reads a page at a time, since a large cluster's volumes would not fit the agent's heap. Of
   * several volumes with the handle, it prefers the one whose attributes kubelet has sent.
   */
  private Optional<JsonNode> search(List<String> key, Volume told) {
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
          if (fits(object, told)) {
            return Optional.of(object);
          }
          sameHandle = Optional.of(object);
        }
      }
      next = page.path("metadata").path("continue").asText("");
    } while (!next.isEmpty());
    return sameHandle;
  }

  private static boolean fits(JsonNode object, Volume told) {
    return VolumeContext.describes(told, PersistentVolumes.readCsi(object));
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
