package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeSpecs;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A volume that is being made, as a ConfigMap in the controller's namespace. It exists from before
 * the first call to the back end until the volume's object does, or the volume is abandoned.
 *
 * @param spec the request, with references in place of keys
 * @param classUid tells whether the class has been replaced since
 * @param volumeFields what the volume's {@code spec} takes from the class, beyond the request
 * @param choices what the plugin has asked to remember
 * @param abandoned whether its removal has begun, after which it is never finished
 */
public record StoredIntent(
    VolumeSpec spec,
    String classUid,
    ObjectNode volumeFields,
    Map<String, String> choices,
    boolean abandoned) {
  private static final String FORMAT = "v1";

  /** For a restore or a clone. Release 0.1.0 refuses it; it would make an empty volume of v1. */
  private static final String FORMAT_WITH_SOURCE = "v2";

  private static final String PREFIX = "davit-intent-";
  private static final String ENTRY = "intent.json";

  /** Returns the ConfigMaps that hold a controller's intents. */
  public static List<ObjectNode> configMaps(ClusterApi api, String namespace) {
    return api.list(ApiResource.CONFIG_MAP, namespace, WellKnownNames.INTENT, "");
  }

  /** Returns a controller's unfinished volumes; fails if one cannot be read. */
  public static List<StoredIntent> list(ClusterApi api, String namespace) {
    return configMaps(api, namespace).stream().map(StoredIntent::read).toList();
  }

  public static String configMapName(String volumeName) {
    return PREFIX + volumeName;
  }

  public static String volumeName(JsonNode configMap) {
    return Meta.name(configMap).replaceFirst("^" + PREFIX, "");
  }

  public static StoredIntent read(JsonNode configMap) {
    String place = "ConfigMap " + Meta.key(configMap);
    String format = Meta.label(configMap, WellKnownNames.INTENT).orElse("");
    if (!format.equals(FORMAT) && !format.equals(FORMAT_WITH_SOURCE)) {
      throw ErrorKind.UNSUPPORTED.error("%s is not an intent that this version can read", place);
    }
    try {
      JsonNode stored = Json.parse(configMap.path("data").path(ENTRY).asText());
      return new StoredIntent(
          VolumeSpecs.read(stored.required("spec")),
          stored.required("classUid").asText(),
          stored.withObjectProperty("volumeFields"),
          Json.textMap(stored.path("choices")),
          stored.path("abandoned").asBoolean());
    } catch (RuntimeException e) {
      throw ErrorKind.INVALID.error("%s is not a valid intent", place).withCause(e);
    }
  }

  public StoredIntent withChoice(String key, String value) {
    Map<String, String> more = new TreeMap<>(choices);
    more.put(key, value);
    return new StoredIntent(spec, classUid, volumeFields, more, abandoned);
  }

  public StoredIntent asAbandoned() {
    return new StoredIntent(spec, classUid, volumeFields, choices, true);
  }

  public ObjectNode toConfigMap(String namespace) {
    ObjectNode stored = Json.object().put("classUid", classUid).put("abandoned", abandoned);
    stored.set("spec", VolumeSpecs.write(spec));
    stored.set("volumeFields", volumeFields);
    choices.forEach(stored.putObject("choices")::put);
    ObjectNode configMap = ApiResource.CONFIG_MAP.object(namespace, configMapName(spec.name()));
    configMap
        .withObject("/metadata/labels")
        .put(WellKnownNames.INTENT, Copies.sourceOf(spec).isPresent() ? FORMAT_WITH_SOURCE : FORMAT)
        .put(WellKnownNames.MANAGED_BY, WellKnownNames.DAVIT);
    configMap.putObject("data").put(ENTRY, Json.write(stored));
    return configMap;
  }
}
