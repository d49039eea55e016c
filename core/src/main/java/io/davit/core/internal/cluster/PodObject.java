package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.KubeObject;
import java.util.List;
import java.util.Set;

/** A Pod. */
public record PodObject(JsonNode json) implements KubeObject {
  /** Returns {@code NAMESPACE/NAME} of each claim that it uses; none once it has ended. */
  public List<String> claimKeys() {
    if (Set.of("Succeeded", "Failed").contains(json.path("status").path("phase").asText())) {
      return List.of();
    }
    return json.path("spec")
        .path("volumes")
        .valueStream()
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
