package io.davit.core.internal.kubernetes;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.VolumeMode;
import io.davit.core.VolumeSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A volume that is being made, as a ConfigMap in the controller's namespace. It exists from before
 * the first call to the back end until the volume's object does, or the volume is abandoned.
 *
 * @param spec the request, with references in place of keys
 * @param classUid tells whether the class has been replaced since
 * @param volumeFields what the volume's {@code spec} takes from the class, beyond the request
 * @param choices what the plugin has asked to remember
 */
public record StoredIntent(
    VolumeSpec spec, String classUid, ObjectNode volumeFields, Map<String, String> choices) {
  private static final String FORMAT = "v1";
  private static final String PREFIX = "davit-intent-";
  private static final String ENTRY = "intent.json";
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Returns the ConfigMaps that hold a controller's intents. */
  public static List<ObjectNode> configMaps(ClusterApi api, String namespace) {
    return api.list(Kind.CONFIG_MAP, namespace, Marks.INTENT, "");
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
    if (!Meta.label(configMap, Marks.INTENT).equals(Optional.of(FORMAT))) {
      throw ErrorKind.UNSUPPORTED.error("%s is not an intent that this version can read", place);
    }
    try {
      JsonNode stored = JSON.readTree(configMap.path("data").path(ENTRY).asText());
      return new StoredIntent(
          readSpec(stored.required("spec")),
          stored.required("classUid").asText(),
          stored.withObjectProperty("volumeFields"),
          Meta.strings(stored.path("choices")));
    } catch (JsonProcessingException | RuntimeException e) {
      throw ErrorKind.INVALID.error("%s is not a valid intent", place).withCause(e);
    }
  }

  public StoredIntent withChoice(String key, String value) {
    Map<String, String> more = new TreeMap<>(choices);
    more.put(key, value);
    return new StoredIntent(spec, classUid, volumeFields, more);
  }

  public ObjectNode toConfigMap(String namespace) {
    ObjectNode stored = JSON.createObjectNode().put("classUid", classUid);
    stored.set("spec", writeSpec(spec));
    stored.set("volumeFields", volumeFields);
    choices.forEach(stored.putObject("choices")::put);
    ObjectNode configMap = Kind.CONFIG_MAP.object(namespace, configMapName(spec.name()));
    configMap
        .withObject("/metadata/labels")
        .put(Marks.INTENT, FORMAT)
        .put(Marks.MANAGED_BY, Marks.DAVIT);
    configMap.putObject("data").put(ENTRY, stored.toString());
    return configMap;
  }

  private static ObjectNode writeSpec(VolumeSpec spec) {
    ObjectNode tree = JSON.createObjectNode();
    tree.put("name", spec.name()).put("provisioner", spec.provisioner());
    tree.put("sizeBytes", spec.sizeBytes()).put("volumeMode", spec.volumeMode().name());
    spec.limitBytes().ifPresent(bytes -> tree.put("limitBytes", bytes));
    spec.parameters().forEach(tree.putObject("parameters")::put);
    spec.accessModes().forEach(mode -> tree.withArrayProperty("accessModes").add(mode.name()));
    spec.mountOptions().forEach(tree.putArray("mountOptions")::add);
    spec.fsType().ifPresent(type -> tree.put("fsType", type));
    spec.className().ifPresent(name -> tree.put("className", name));
    spec.claim().ifPresent(claim -> tree.put("claim", claim.toString()));
    spec.claimUid().ifPresent(uid -> tree.put("claimUid", uid));
    spec.groupId().ifPresent(id -> tree.put("groupId", id));
    spec.selectedNode().ifPresent(node -> tree.put("selectedNode", node));
    for (SecretUse use : SecretUse.values()) {
      spec.secretRef(use)
          .ifPresent(ref -> tree.withObjectProperty("secrets").put(use.name(), ref.toString()));
    }
    return tree;
  }

  private static VolumeSpec readSpec(JsonNode tree) {
    VolumeSpec.Builder spec =
        VolumeSpec.builder(tree.required("name").asText(), tree.required("provisioner").asText())
            .sizeBytes(tree.required("sizeBytes").asLong())
            .volumeMode(VolumeMode.valueOf(tree.required("volumeMode").asText()))
            .parameters(Meta.strings(tree.path("parameters")))
            .accessModes(
                tree.path("accessModes")
                    .valueStream()
                    .map(mode -> AccessMode.valueOf(mode.asText()))
                    .toList())
            .mountOptions(tree.path("mountOptions").valueStream().map(JsonNode::asText).toList());
    tree.optional("limitBytes").map(JsonNode::asLong).ifPresent(spec::limitBytes);
    tree.optional("fsType").map(JsonNode::asText).ifPresent(spec::fsType);
    tree.optional("className").map(JsonNode::asText).ifPresent(spec::className);
    tree.optional("claim").map(JsonNode::asText).map(ObjectRef::parse).ifPresent(spec::claim);
    tree.optional("claimUid").map(JsonNode::asText).ifPresent(spec::claimUid);
    tree.optional("groupId").map(JsonNode::asInt).ifPresent(spec::groupId);
    tree.optional("selectedNode").map(JsonNode::asText).ifPresent(spec::selectedNode);
    Meta.strings(tree.path("secrets"))
        .forEach((use, ref) -> spec.secretRef(SecretUse.valueOf(use), ObjectRef.parse(ref)));
    return spec.build();
  }
}
