package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.support.VolumeJson;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A snapshot that is being taken, as a ConfigMap in the controller's namespace. It is not kept on
 * the content, which can be removed by force, and whose annotations the snapshot-controller
 * replaces from its cache.
 *
 * @param name the snapshot's name on the back end
 * @param snapshotKey the VolumeSnapshot, as {@code NAMESPACE/NAME}
 * @param choices what the plugin has asked to remember
 * @param abandoned whether its removal has begun, after which it is never finished
 */
public record StoredSnapshotIntent(
    String name,
    String contentName,
    String snapshotKey,
    Volume source,
    Map<String, String> choices,
    boolean abandoned) {
  private static final String FORMAT = "v1";
  private static final String PREFIX = "davit-intent-";
  private static final String ENTRY = "intent.json";

  public static StoredSnapshotIntent of(SnapshotContentObject content, Volume source) {
    return new StoredSnapshotIntent(
        content.nameOnBackEnd(), content.name(), content.snapshotKey(), source, Map.of(), false);
  }

  /** Returns the ConfigMaps that hold a controller's unfinished snapshots. */
  public static List<ObjectNode> configMaps(ClusterApi api, String namespace) {
    return api.list(ApiResource.CONFIG_MAP, namespace, WellKnownNames.SNAPSHOT_INTENT, "");
  }

  public static String configMapName(String name) {
    return PREFIX + name;
  }

  public static String nameIn(JsonNode configMap) {
    return Meta.name(configMap).replaceFirst("^" + PREFIX, "");
  }

  public static StoredSnapshotIntent read(JsonNode configMap) {
    String place = "ConfigMap " + Meta.key(configMap);
    if (!Meta.label(configMap, WellKnownNames.SNAPSHOT_INTENT).equals(Optional.of(FORMAT))) {
      throw ErrorKind.UNSUPPORTED.error("%s is not an intent that this version can read", place);
    }
    try {
      JsonNode stored = Json.parse(configMap.path("data").path(ENTRY).asText());
      return new StoredSnapshotIntent(
          nameIn(configMap),
          stored.required("content").asText(),
          stored.required("snapshot").asText(),
          VolumeJson.read(stored.required("source")),
          Json.textMap(stored.path("choices")),
          stored.path("abandoned").asBoolean());
    } catch (RuntimeException e) {
      throw ErrorKind.INVALID.error("%s is not a valid intent", place).withCause(e);
    }
  }

  public StoredSnapshotIntent withChoice(String key, String value) {
    Map<String, String> more = new TreeMap<>(choices);
    more.put(key, value);
    return new StoredSnapshotIntent(name, contentName, snapshotKey, source, more, abandoned);
  }

  public StoredSnapshotIntent asAbandoned() {
    return new StoredSnapshotIntent(name, contentName, snapshotKey, source, choices, true);
  }

  public ObjectNode toConfigMap(String namespace) {
    ObjectNode stored = Json.object().put("content", contentName).put("snapshot", snapshotKey);
    stored.put("abandoned", abandoned).set("choices", Json.object(choices));
    VolumeJson.write(source, stored.putObject("source"));
    ObjectNode configMap = ApiResource.CONFIG_MAP.object(namespace, configMapName(name));
    configMap
        .withObject("/metadata/labels")
        .put(WellKnownNames.SNAPSHOT_INTENT, FORMAT)
        .put(WellKnownNames.MANAGED_BY, WellKnownNames.DAVIT);
    configMap.putObject("data").put(ENTRY, Json.write(stored));
    return configMap;
  }
}
