package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Set;

/**
 * Where a copy's pod may run: where the claim's pods may, so that they can reach a new volume that
 * is tied to a node or a zone. Each method returns a changed copy.
 *
 * @param spec fields of a pod's spec
 */
record CopyPlacement(ObjectNode spec) {
  private static final String NODES = "/affinity/nodeAffinity";
  private static final String REQUIRED = NODES + "/requiredDuringSchedulingIgnoredDuringExecution";
  private static final String TERMS = "nodeSelectorTerms";

  /** Leaves out rules about other pods, which could keep the copy from the application's node. */
  static CopyPlacement like(JsonNode pod) {
    ObjectNode spec = Json.object();
    for (String path :
        List.of("/nodeSelector", "/tolerations", NODES, "/securityContext/seLinuxOptions")) {
      JsonNode value = pod.path("spec").at(path);
      int last = path.lastIndexOf('/');
      if (!value.isEmpty()) {
        (last == 0 ? spec : spec.withObject(path.substring(0, last)))
            .set(path.substring(last + 1), value.deepCopy());
      }
    }
    return new CopyPlacement(spec);
  }

  /**
   * Places a pod with no other to go by. A volume that is tied to nodes says where, taint or not.
   */
  static CopyPlacement ofUnused(VolumeObject volume) {
    CopyPlacement anywhere = new CopyPlacement(Json.object());
    CopyPlacement tied = anywhere.reaching(volume.json());
    return tied.equals(anywhere) ? anywhere : tied.despiteTaints();
  }

  /** Drops the other rules about nodes: the application runs there, whatever they say now. */
  CopyPlacement on(String node) {
    ObjectNode copy = spec.deepCopy();
    copy.remove(List.of("affinity", "nodeSelector"));
    copy.withObject(REQUIRED).putArray(TERMS).add(term(node));
    return new CopyPlacement(copy);
  }

  /** Places a pod that mounts a volume with these modes while the application has it. */
  CopyPlacement beside(ClaimPods pods, Set<AccessMode> modes) {
    boolean shared =
        modes.contains(AccessMode.READ_WRITE_MANY) || modes.contains(AccessMode.READ_ONLY_MANY);
    return pods.node().map(shared ? this::near : this::on).orElse(this);
  }

  /** A node that is being emptied is cordoned, and may have been tainted too. */
  CopyPlacement despiteTaints() {
    ObjectNode copy = spec.deepCopy();
    copy.withArrayProperty("tolerations")
        .addObject()
        .put("operator", "Exists")
        .put("effect", "NoSchedule");
    return new CopyPlacement(copy);
  }

  CopyPlacement near(String node) {
    ObjectNode copy = spec.deepCopy();
    copy.withArray(NODES + "/preferredDuringSchedulingIgnoredDuringExecution")
        .addObject()
        .put("weight", 100)
        .set("preference", term(node));
    return new CopyPlacement(copy);
  }

  /** Narrows it to the nodes that can reach a volume which the pod does not mount. */
  CopyPlacement reaching(JsonNode volume) {
    JsonNode theirs = volume.at("/spec/nodeAffinity/required").path(TERMS);
    if (theirs.isEmpty()) {
      return this;
    }
    JsonNode ours = spec.at(REQUIRED).path(TERMS);
    ObjectNode copy = spec.deepCopy();
    ArrayNode both = copy.withObject(REQUIRED).putArray(TERMS);
    for (JsonNode one : ours.isEmpty() ? List.<JsonNode>of(Json.object()) : ours) {
      for (JsonNode other : theirs) {
        ObjectNode term = one.deepCopy();
        other.forEachEntry((field, rules) -> rules.forEach(term.withArrayProperty(field)::add));
        both.add(term);
      }
    }
    return new CopyPlacement(copy);
  }

  private static ObjectNode term(String node) {
    ObjectNode term = Json.object();
    ObjectNode rule = term.putArray("matchFields").addObject();
    rule.put("key", "metadata.name").put("operator", "In").putArray("values").add(node);
    return term;
  }
}
