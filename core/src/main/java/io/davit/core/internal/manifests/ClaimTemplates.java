package io.davit.core.internal.manifests;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.objects.Json;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/** Finds the claims that a workload has Kubernetes make. */
final class ClaimTemplates {
  private static final Set<String> WORKLOAD_VERSIONS = Set.of("v1", "apps/v1", "batch/v1");

  private ClaimTemplates() {}

  /**
   * Returns each template by its field: a StatefulSet's, and those of a pod's ephemeral volumes.
   * Custom kinds are left out, since their operators fill in what a template lacks.
   */
  static Map<String, JsonNode> in(JsonNode workload, String apiVersion) {
    Map<String, JsonNode> templates = new LinkedHashMap<>();
    if (!WORKLOAD_VERSIONS.contains(apiVersion)) {
      return templates;
    }
    JsonNode ofSet = workload.path("spec").path("volumeClaimTemplates");
    if (ofSet.isArray()) {
      for (int i = 0; i < ofSet.size(); i++) {
        templates.put("spec.volumeClaimTemplates[" + i + "]", ofSet.get(i));
      }
    } else if (ofSet.isObject()) {
      throw ErrorKind.INVALID.error("spec.volumeClaimTemplates: this takes a list");
    }
    for (JsonNode volume : workload.path("spec").findParents("ephemeral")) {
      JsonNode template = volume.path("ephemeral").path("volumeClaimTemplate");
      if (!template.isMissingNode()) {
        String name = Problems.shown(volume.path("name").asText(""));
        templates.put("volume \"" + name + "\": ephemeral.volumeClaimTemplate", template);
      }
    }
    return templates;
  }

  /** Returns the claim that a template stands for, under a name that no stored claim has. */
  static ObjectNode claim(JsonNode template) {
    ObjectNode claim = Json.object().put("apiVersion", "v1").put("kind", "PersistentVolumeClaim");
    if (template instanceof ObjectNode fields) {
      claim.setAll(fields.deepCopy());
    }
    if (!claim.path("metadata").isObject()) {
      claim.putObject("metadata");
    }
    claim.withObjectProperty("metadata").put("name", "template-" + UUID.randomUUID());
    return claim;
  }
}
