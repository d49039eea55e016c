package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.cluster.PodRequests;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A real cluster. */
public record KubernetesMoveApi(ClusterApi api) implements MoveApi {
  @Override
  public Optional<ObjectNode> find(ApiResource kind, String namespace, String name) {
    return api.find(kind, namespace, name);
  }

  @Override
  public List<ObjectNode> list(ApiResource kind, String namespace, String labels, String fields) {
    return api.list(kind, namespace, labels, fields);
  }

  @Override
  public ObjectNode create(ApiResource kind, ObjectNode object) {
    return api.create(kind, object);
  }

  /** Patches all but the journal, since those are the rights that the controller has. */
  @Override
  public ObjectNode update(ApiResource kind, ObjectNode object) {
    if (kind == ApiResource.CONFIG_MAP) {
      return api.update(kind, object);
    }
    ObjectNode live =
        api.find(kind, Meta.namespace(object), Meta.name(object))
            .orElseThrow(() -> ErrorKind.NOT_FOUND.error("%s %s has gone", kind, Meta.key(object)));
    return api.patchIfUnchanged(kind, object, Patch.between(live, object));
  }

  @Override
  public void delete(ApiResource kind, ObjectNode object) {
    api.deleteIfUnchanged(kind, object);
  }

  @Override
  public boolean allows(String verb, ApiResource kind, String namespace) {
    return api.allows(verb, kind, namespace, "");
  }

  @Override
  public void rehearse(ApiResource kind, ObjectNode object) {
    new PodRequests(api).rehearse(kind, object);
  }

  @Override
  public Optional<String> evict(JsonNode pod, boolean dryRun) {
    return new PodRequests(api).evict(pod, dryRun);
  }

  @Override
  public List<String> log(String namespace, String name) {
    return new PodRequests(api).log(namespace, name, CopyPod.CONTAINER);
  }

  @Override
  public JsonNode stats(String node) {
    return new PodRequests(api).stats(node);
  }

  @Override
  public Duration clock() {
    return Duration.ofNanos(System.nanoTime());
  }

  @Override
  public void sleep(Duration time) throws InterruptedException {
    Thread.sleep(time.toMillis());
  }
}
