package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.migration.ObjectApi;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** All that a move asks of the cluster. {@code ""} is no namespace or selector, or all. */
public interface MoveApi extends ObjectApi {
  List<ObjectNode> list(ApiResource kind, String namespace, String labels, String fields);

  boolean allows(String verb, ApiResource kind, String namespace);

  /** Fails if validation or admission would refuse to create this claim, pod or Secret. */
  void rehearse(ApiResource kind, ObjectNode object);

  /** Evicts this very pod, or returns why a disruption budget does not allow that now. */
  Optional<String> evict(JsonNode pod, boolean dryRun);

  /** Returns the last lines that a pod's copy has logged, each after its time and a blank. */
  List<String> log(String namespace, String name);

  /** Returns the summary of a node's kubelet. */
  JsonNode stats(String node);

  /** Returns a monotonic time, by which waits are measured. */
  Duration clock();

  void sleep(Duration time) throws InterruptedException;
}
