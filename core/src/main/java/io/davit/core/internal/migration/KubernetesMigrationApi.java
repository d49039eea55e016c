package io.davit.core.internal.migration;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.objects.Json;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A real cluster. */
public final class KubernetesMigrationApi implements MigrationApi {
  private final KubernetesClient client;
  private final ClusterApi api;

  public KubernetesMigrationApi(KubernetesClient client) {
    this.client = client;
    this.api = new ClusterApi(client);
  }

  @Override
  public int minorVersion() {
    return api.minorVersion();
  }

  @Override
  public Optional<ObjectNode> find(ApiResource kind, String namespace, String name) {
    return api.find(kind, namespace, name);
  }

  @Override
  public List<ObjectNode> list(ApiResource kind, String namespace, String label) {
    return api.list(kind, namespace, label, "");
  }

  @Override
  public void scan(Workload kind, Consumer<JsonNode> visitor) {
    String next = "";
    do {
      String uri = kind.path() + "?limit=250&continue=" + URLEncoder.encode(next, UTF_8);
      Optional<String> body =
          call("cannot list " + kind + " objects", () -> Optional.ofNullable(client.raw(uri)));
      // No body means that the server has this kind switched off.
      JsonNode page = body.map(Json::parse).orElseGet(Json::object);
      page.path("items").forEach(visitor);
      next = page.at("/metadata/continue").asText("");
    } while (!next.isEmpty());
  }

  @Override
  public boolean allows(String verb, ApiResource kind, String namespace, String name) {
    return api.allows(verb, kind, namespace, name);
  }

  @Override
  public void rehearseCreate(ObjectNode volume) {
    try {
      call(
          "its replacement would be refused",
          () -> client.resource(api.fromTree(volume, PersistentVolume.class)).dryRun().create());
    } catch (StorageException e) {
      // The old volume still exists. The server checks for a name clash last, so ALREADY_EXISTS
      // means that validation and admission have passed.
      if (e.kind() != ErrorKind.ALREADY_EXISTS) {
        throw e;
      }
    }
  }

  @Override
  public ObjectNode create(ApiResource kind, ObjectNode object) {
    return api.create(kind, object);
  }

  @Override
  public ObjectNode update(ApiResource kind, ObjectNode object) {
    return api.update(kind, object);
  }

  @Override
  public void delete(ApiResource kind, ObjectNode object) {
    api.deleteIfUnchanged(kind, object);
  }

  private static <T> T call(String failure, Supplier<T> request) {
    try {
      return request.get();
    } catch (KubernetesClientException e) {
      throw ClusterApi.translate(failure, e);
    }
  }
}
