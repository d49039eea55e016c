package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Volume;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.support.VolumeJson;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A snapshot that is being taken, as a ConfigMap in the controller's namespace. It is not kept on
 * the content, which can be removed by force, and whose annotations the snapshot-controller
 * replaces from its cache.
 *
 * @param name the snapshot's name on the back end
 * @param snapshotKey the VolumeSnapshot, as {@code NAMESPACE/NAME}
 */
public record StoredSnapshotIntent(
    String name,
    String contentName,
    String snapshotKey,
    Volume source,
    Map<String, String> choices,
    boolean abandoned)
    implements IntentData<StoredSnapshotIntent> {
  private static final String VERSION = "v1";
  private static final IntentFormat FORMAT =
      new IntentFormat(WellKnownNames.SNAPSHOT_INTENT, Set.of(VERSION));

  public static StoredSnapshotIntent of(SnapshotContentObject content, Volume source) {
    return new StoredSnapshotIntent(
        content.nameOnBackEnd(), content.name(), content.snapshotKey(), source, Map.of(), false);
  }

  /** Returns the ConfigMaps that hold a controller's unfinished snapshots. */
  public static List<ObjectNode> configMaps(ClusterApi api, String namespace) {
    return FORMAT.configMaps(api, namespace);
  }

  public static StoredSnapshotIntent read(JsonNode configMap) {
    return FORMAT.read(
        configMap,
        stored ->
            new StoredSnapshotIntent(
                IntentFormat.nameIn(configMap),
                stored.required("content").asText(),
                stored.required("snapshot").asText(),
                VolumeJson.read(stored.required("source")),
                Json.textMap(stored.path("choices")),
                stored.path("abandoned").asBoolean()));
  }

  @Override
  public StoredSnapshotIntent with(Map<String, String> choices, boolean abandoned) {
    return new StoredSnapshotIntent(name, contentName, snapshotKey, source, choices, abandoned);
  }

  @Override
  public ObjectNode toConfigMap(String namespace) {
    ObjectNode stored = Json.object().put("content", contentName).put("snapshot", snapshotKey);
    stored.put("abandoned", abandoned).set("choices", Json.object(choices));
    VolumeJson.write(source, stored.putObject("source"));
    return FORMAT.write(namespace, name, VERSION, stored);
  }
}
