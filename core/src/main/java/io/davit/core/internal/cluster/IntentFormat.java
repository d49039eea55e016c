package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.objects.Json;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * How one kind of intent lies in a ConfigMap.
 *
 * @param label marks the kind, and has the version as its value
 * @param versions those that this release reads
 */
public record IntentFormat(String label, Set<String> versions) {
  private static final String PREFIX = "davit-intent-";
  private static final String ENTRY = "intent.json";

  public static String configMapName(String name) {
    return PREFIX + name;
  }

  /** Returns the name of the volume or snapshot, even if the intent cannot be read. */
  public static String nameIn(JsonNode configMap) {
    return Meta.name(configMap).replaceFirst("^" + PREFIX, "");
  }

  List<ObjectNode> configMaps(ClusterApi api, String namespace) {
    return api.list(ApiResource.CONFIG_MAP, namespace, label, "");
  }

  String versionOf(JsonNode configMap) {
    return Meta.label(configMap, label).orElse("");
  }

  <S> S read(JsonNode configMap, Function<JsonNode, S> fields) {
    String place = "ConfigMap " + Meta.key(configMap);
    if (!versions.contains(versionOf(configMap))) {
      throw ErrorKind.UNSUPPORTED.error("%s is not an intent that this version can read", place);
    }
    try {
      return fields.apply(Json.parse(configMap.path("data").path(ENTRY).asText()));
    } catch (RuntimeException e) {
      throw ErrorKind.INVALID.error("%s is not a valid intent", place).withCause(e);
    }
  }

  ObjectNode write(String namespace, String name, String version, ObjectNode fields) {
    ObjectNode configMap = ApiResource.CONFIG_MAP.object(namespace, configMapName(name));
    configMap
        .withObject("/metadata/labels")
        .put(label, version)
        .put(WellKnownNames.MANAGED_BY, WellKnownNames.DAVIT);
    configMap.putObject("data").put(ENTRY, Json.write(fields));
    return configMap;
  }
}
