package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeSpecs;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A volume that is being made, as a ConfigMap in the controller's namespace. It exists from before
 * the first call to the back end until the volume's object does, or the volume is abandoned.
 *
 * @param spec the request, with references in place of keys
 * @param classUid tells whether the class has been replaced since
 * @param volumeFields what the volume's {@code spec} takes from the class, beyond the request
 */
public record StoredIntent(
    VolumeSpec spec,
    String classUid,
    ObjectNode volumeFields,
    Map<String, String> choices,
    boolean abandoned)
    implements IntentData<StoredIntent> {
  private static final String EMPTY = "v1";

  /** For a restore or a clone. Release 0.1.0 refuses it; it would make an empty volume of v1. */
  private static final String WITH_SOURCE = "v2";

  /** For a request that names places, which release 0.1.0 would not heed. */
  private static final String PLACED = "v3";

  private static final String PLACED_WITH_SOURCE = "v4";

  private static final IntentFormat FORMAT =
      new IntentFormat(
          WellKnownNames.INTENT, Set.of(EMPTY, WITH_SOURCE, PLACED, PLACED_WITH_SOURCE));

  /** Returns the ConfigMaps that hold a controller's intents. */
  public static List<ObjectNode> configMaps(ClusterApi api, String namespace) {
    return FORMAT.configMaps(api, namespace);
  }

  /** Returns a controller's unfinished volumes; fails if one cannot be read. */
  public static List<StoredIntent> list(ClusterApi api, String namespace) {
    return configMaps(api, namespace).stream().map(StoredIntent::read).toList();
  }

  /** Tells by the label alone, so also of an intent that cannot be read. */
  public static boolean mayHaveSource(JsonNode configMap) {
    return !Set.of(EMPTY, PLACED).contains(FORMAT.versionOf(configMap));
  }

  public static StoredIntent read(JsonNode configMap) {
    return FORMAT.read(
        configMap,
        stored ->
            new StoredIntent(
                VolumeSpecs.read(stored.required("spec")),
                stored.required("classUid").asText(),
                stored.withObjectProperty("volumeFields"),
                Json.textMap(stored.path("choices")),
                stored.path("abandoned").asBoolean()));
  }

  @Override
  public String name() {
    return spec.name();
  }

  @Override
  public StoredIntent with(Map<String, String> choices, boolean abandoned) {
    return new StoredIntent(spec, classUid, volumeFields, choices, abandoned);
  }

  @Override
  public ObjectNode toConfigMap(String namespace) {
    ObjectNode stored = Json.object().put("classUid", classUid).put("abandoned", abandoned);
    stored.set("spec", VolumeSpecs.write(spec));
    stored.set("volumeFields", volumeFields);
    choices.forEach(stored.putObject("choices")::put);
    return FORMAT.write(namespace, name(), version(), stored);
  }

  private String version() {
    boolean placed = VolumeSpecs.namesPlaces(spec);
    if (Copies.sourceOf(spec).isPresent()) {
      return placed ? PLACED_WITH_SOURCE : WITH_SOURCE;
    }
    return placed ? PLACED : EMPTY;
  }
}
