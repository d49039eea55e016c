package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.internal.objects.Json;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** The requests about pods that are no plain reads or writes. Errors are {@link ClusterApi}'s. */
public record PodRequests(ClusterApi api) {
  private static final int LOG_LINES = 200;

  /** Fails if validation or admission would refuse to create this object of the core group. */
  public void rehearse(ApiResource kind, JsonNode object) {
    String path = "/api/v1/namespaces/%s/%s".formatted(Meta.namespace(object), kind.plural());
    try {
      api.client().raw(path + "?dryRun=All", "POST", object.toString());
    } catch (KubernetesClientException e) {
      throw ClusterApi.translate("cannot create %s %s".formatted(kind, Meta.key(object)), e);
    }
  }

  /** Evicts this very pod, or returns why a disruption budget does not allow that now. */
  public Optional<String> evict(JsonNode pod, boolean dryRun) {
    ObjectNode eviction = ApiResource.POD.object(Meta.namespace(pod), Meta.name(pod));
    eviction.put("apiVersion", "policy/v1").put("kind", "Eviction");
    eviction.withObject("/deleteOptions/preconditions").put("uid", Meta.uid(pod));
    String path = path(Meta.namespace(pod), Meta.name(pod)) + "/eviction";
    try {
      api.client().raw(path + (dryRun ? "?dryRun=All" : ""), "POST", eviction.toString());
      return Optional.empty();
    } catch (KubernetesClientException e) {
      // A pod that has two budgets gets a 500.
      String words = e.getStatus() == null ? "" : String.valueOf(e.getStatus().getMessage());
      if (e.getCode() == 429 || words.contains("PodDisruptionBudget")) {
        return Optional.of(words);
      }
      if (e.getCode() == 404 || e.getCode() == 409) {
        return Optional.empty();
      }
      throw ClusterApi.translate("cannot evict pod " + Meta.key(pod), e);
    }
  }

  /** Returns the last lines of a container's log, each after its time and a blank. */
  public List<String> log(String namespace, String name, String container) {
    String query = "/log?timestamps=true&tailLines=" + LOG_LINES + "&container=" + container;
    return get("the log of pod " + Meta.key(namespace, name), path(namespace, name) + query)
        .lines()
        .toList();
  }

  /** Returns the end of the log of a container, or of its run before the last restart. */
  public String logText(ObjectRef pod, String container, int lines, boolean previous) {
    String query = "/log?tailLines=" + lines + "&previous=" + previous + "&container=" + container;
    return get("the log of pod " + pod, path(pod.namespace(), pod.name()) + query);
  }

  /** Returns what a node's kubelet has measured. */
  public JsonNode stats(String node) {
    String text = get("the stats of " + node, "/api/v1/nodes/" + node + "/proxy/stats/summary");
    return text.isEmpty() ? Json.object() : Json.parse(text);
  }

  private String get(String what, String path) {
    try {
      return Objects.requireNonNullElse(api.client().raw(path), "");
    } catch (KubernetesClientException e) {
      throw ClusterApi.translate("cannot read " + what, e);
    }
  }

  private static String path(String namespace, String name) {
    return "/api/v1/namespaces/" + namespace + "/pods/" + name;
  }
}
