package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.KubeObject;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** A Pod. */
public record PodObject(JsonNode json) implements KubeObject {
  /** Returns {@code NAMESPACE/NAME} of each claim that it uses; none once it has ended. */
  public List<String> claimKeys() {
    return claimKeys(volume -> true);
  }

  /** Returns those that it can write to: it has a node, and uses them other than read-only. */
  public List<String> writableClaimKeys() {
    return Json.text(json.path("spec").path("nodeName")).isEmpty()
        ? List.of()
        : claimKeys(volume -> !volume.path("persistentVolumeClaim").path("readOnly").asBoolean());
  }

  /** Returns those of some of its volumes. */
  public List<String> claimKeys(Predicate<JsonNode> wanted) {
    if (Set.of("Succeeded", "Failed").contains(json.path("status").path("phase").asText())) {
      return List.of();
    }
    return json.path("spec")
        .path("volumes")
        .valueStream()
        .filter(wanted)
        .map(
            volume ->
                volume.has("ephemeral")
                    ? name() + "-" + volume.path("name").asText()
                    : volume.path("persistentVolumeClaim").path("claimName").asText())
        .filter(name -> !name.isEmpty())
        .map(name -> Meta.key(Meta.namespace(json), name))
        .toList();
  }
}
