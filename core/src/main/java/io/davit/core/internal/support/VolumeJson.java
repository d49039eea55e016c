package io.davit.core.internal.support;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** A volume as JSON: inside a node record, or as text with a version of its own. */
public final class VolumeJson {
  private static final int VERSION = 1;
  private static final ObjectMapper JSON =
      new ObjectMapper()
          .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private VolumeJson() {}

  public static String toText(Volume volume) {
    return versioned(volume).toString();
  }

  public static Volume fromText(String text) {
    try {
      JsonNode json = parse(text);
      int version =
          field(json, "version", "a number from 1", value -> value.isInt() && value.asInt() >= 1)
              .asInt();
      if (version > VERSION) {
        throw ErrorKind.UNSUPPORTED.error(
            "a newer Davit wrote it, in version %d: upgrade", version);
      }
      Volume volume = read(json);
      ObjectNode understood = versioned(volume);
      refuseUnknown(json, understood);
      refuseUnknown(json.path("secretRefs"), understood.path("secretRefs"));
      return volume;
    } catch (StorageException e) {
      throw e.in("cannot read a volume from this text");
    }
  }

  public static void write(Volume volume, ObjectNode json) {
    json.put("driver", volume.driver())
        .put("handle", volume.handle())
        .put("name", volume.name())
        .put("sizeBytes", volume.sizeBytes())
        .put("volumeMode", volume.volumeMode().toString())
        .put("fsType", volume.fsType().orElse(""))
        .put("readOnly", volume.readOnly())
        .put("node", volume.node().orElse(""));
    volume.accessModes().stream().map(String::valueOf).forEach(json.putArray("accessModes")::add);
    volume.mountOptions().forEach(json.putArray("mountOptions")::add);
    JsonFiles.put(json, "attributes", volume.attributes());
    JsonFiles.put(json, "annotations", volume.annotations());
    Topologies.put(json, "accessibleFrom", volume.accessibleFrom());
    ObjectNode secrets = json.putObject("secretRefs");
    for (SecretUse use : SecretUse.values()) {
      volume.secretRef(use).ifPresent(ref -> secrets.put(use.name(), ref.toString()));
    }
  }

  public static Volume read(JsonNode json) {
    Volume.Builder volume =
        Volume.builder(text(json, "driver"))
            .handle(text(json, "handle"))
            .name(text(json, "name"))
            .sizeBytes(field(json, "sizeBytes", "a whole number", VolumeJson::isLong).asLong())
            .volumeMode(VolumeMode.parse(text(json, "volumeMode")))
            .fsType(text(json, "fsType"))
            .readOnly(field(json, "readOnly", "true or false", JsonNode::isBoolean).asBoolean())
            .node(text(json, "node"))
            .accessibleFrom(Topologies.get(json, "accessibleFrom"))
            .accessModes(list(json, "accessModes").stream().map(AccessMode::parse).toList())
            .mountOptions(list(json, "mountOptions"))
            .attributes(map(json, "attributes"))
            .annotations(map(json, "annotations"));
    Map<String, String> secrets = map(json, "secretRefs");
    for (SecretUse use : SecretUse.values()) {
      Optional.ofNullable(secrets.get(use.name()))
          .ifPresent(ref -> volume.secretRef(use, ObjectRef.parse(ref)));
    }
    return volume.build();
  }

  private static ObjectNode versioned(Volume volume) {
    if (volume.sizeBytes() < 0) {
      throw ErrorKind.INVALID.error("the size of volume %s is negative", volume.name());
    }
    ObjectNode json = JSON.createObjectNode().put("version", VERSION);
    write(volume, json);
    return json;
  }

  private static JsonNode parse(String text) {
    try {
      JsonNode json = JSON.readTree(text);
      if (!json.isObject()) {
        throw ErrorKind.INVALID.error("it is %s", text.isBlank() ? "empty" : "not a JSON object");
      }
      return json;
    } catch (JsonProcessingException e) {
      // The parser's message would quote the text, which may be anything.
      throw ErrorKind.INVALID.error(
          "it is not one whole JSON object with distinct fields%s",
          e.getLocation() == null ? "" : " (at character " + e.getLocation().getCharOffset() + ")");
    }
  }

  /** A field that is skipped would be lost when the volume is next stored. */
  private static void refuseUnknown(JsonNode given, JsonNode understood) {
    for (Map.Entry<String, JsonNode> field : given.properties()) {
      if (!understood.has(field.getKey())) {
        throw ErrorKind.INVALID.error("the field \"%s\" is unknown", field.getKey());
      }
    }
  }

  private static String text(JsonNode json, String name) {
    return field(json, name, "text", JsonNode::isTextual).asText();
  }

  private static List<String> list(JsonNode json, String name) {
    return JsonFiles.list(
        field(json, name, "a list of text", value -> value.isArray() && holdsText(value)));
  }

  private static Map<String, String> map(JsonNode json, String name) {
    return JsonFiles.map(
        field(json, name, "a map of text", value -> value.isObject() && holdsText(value)));
  }

  private static JsonNode field(JsonNode json, String name, String type, Predicate<JsonNode> fits) {
    if (!json.has(name)) {
      throw ErrorKind.INVALID.error("the field \"%s\" is missing", name);
    }
    if (!fits.test(json.path(name))) {
      throw ErrorKind.INVALID.error("the field \"%s\" must be %s", name, type);
    }
    return json.path(name);
  }

  private static boolean isLong(JsonNode value) {
    return value.isIntegralNumber() && value.canConvertToLong();
  }

  private static boolean holdsText(JsonNode container) {
    for (JsonNode value : container) {
      if (!value.isTextual()) {
        return false;
      }
    }
    return true;
  }
}
