package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.Volume;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.KubeObject;

/** A Node. Its status is what its kubelet last reported, which may be long ago. */
public record NodeObject(JsonNode json) implements KubeObject {
  public boolean isReady() {
    return json.at("/status/conditions")
        .valueStream()
        .filter(condition -> condition.path("type").asText().equals("Ready"))
        .anyMatch(condition -> condition.path("status").asText().equals("True"));
  }

  public boolean isOutOfService() {
    return json.at("/spec/taints")
        .valueStream()
        .anyMatch(taint -> taint.path("key").asText().equals("node.kubernetes.io/out-of-service"));
  }

  /** Kubelet lists a volume from when a pod first wants it until it has unstaged it. */
  public boolean listsInUse(Volume volume) {
    return Json.texts(json.at("/status/volumesInUse"))
        .contains("kubernetes.io/csi/" + volume.driver() + "^" + volume.handle());
  }

  /** Returns text that changes when the machine restarts; empty if none was reported. */
  public String bootId() {
    return json.at("/status/nodeInfo/bootID").asText("");
  }
}
