package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.VolumeMode;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.support.SnapshotJson;
import io.davit.core.internal.support.Topologies;
import io.davit.core.internal.support.VolumeJson;

/**
 * The stored form of a request, for an intent. Fields may be added to it, but never changed.
 * Release 0.1.0 would skip a source or a place, and make an empty volume anywhere, so store those
 * only where that release refuses to read.
 */
public final class VolumeSpecs {
  private static final String REQUISITE = "requisiteTopologies";
  private static final String PREFERRED = "preferredTopologies";

  private VolumeSpecs() {}

  public static boolean namesPlaces(VolumeSpec spec) {
    return !spec.requisiteTopologies().isEmpty() || !spec.preferredTopologies().isEmpty();
  }

  /** Writes a request, which must have passed through {@link Volumes#withoutInlineSecrets}. */
  public static ObjectNode write(VolumeSpec spec) {
    ObjectNode json = Json.object().put("name", spec.name()).put("provisioner", spec.provisioner());
    json.put("sizeBytes", spec.sizeBytes()).put("volumeMode", spec.volumeMode().toString());
    json.set("parameters", Json.object(spec.parameters()));
    json.set("accessModes", Json.array(spec.accessModes()));
    json.set("mountOptions", Json.array(spec.mountOptions()));
    spec.limitBytes().ifPresent(bytes -> json.put("limitBytes", bytes));
    spec.fsType().ifPresent(type -> json.put("fsType", type));
    spec.className().ifPresent(name -> json.put("className", name));
    spec.claim().ifPresent(ref -> json.put("claim", ref.toString()));
    spec.claimUid().ifPresent(uid -> json.put("claimUid", uid));
    spec.groupId().ifPresent(id -> json.put("groupId", id));
    spec.selectedNode().ifPresent(node -> json.put("selectedNode", node));
    Topologies.put(json, REQUISITE, spec.requisiteTopologies());
    Topologies.put(json, PREFERRED, spec.preferredTopologies());
    spec.sourceSnapshot().ifPresent(from -> json.set("sourceSnapshot", SnapshotJson.write(from)));
    spec.sourceVolume().ifPresent(from -> VolumeJson.write(from, json.putObject("sourceVolume")));
    ObjectNode secrets = json.putObject("secretRefs");
    for (SecretUse use : SecretUse.values()) {
      spec.secretRef(use).ifPresent(ref -> secrets.put(use.name(), ref.toString()));
    }
    return json;
  }

  public static VolumeSpec read(JsonNode json) {
    VolumeSpec.Builder spec =
        VolumeSpec.builder(json.path("name").asText(), json.path("provisioner").asText())
            .sizeBytes(json.path("sizeBytes").asLong())
            .volumeMode(VolumeMode.parse(json.path("volumeMode").asText()))
            .parameters(Json.textMap(json.path("parameters")))
            .accessModes(
                Json.texts(json.path("accessModes")).stream().map(AccessMode::parse).toList())
            .requisiteTopologies(Topologies.get(json, REQUISITE))
            .preferredTopologies(Topologies.get(json, PREFERRED))
            .mountOptions(Json.texts(json.path("mountOptions")));
    Json.text(json.path("limitBytes")).map(Long::valueOf).ifPresent(spec::limitBytes);
    Json.text(json.path("fsType")).ifPresent(spec::fsType);
    Json.text(json.path("className")).ifPresent(spec::className);
    Json.text(json.path("claim")).map(ObjectRef::parse).ifPresent(spec::claim);
    Json.text(json.path("claimUid")).ifPresent(spec::claimUid);
    Json.text(json.path("groupId")).map(Integer::valueOf).ifPresent(spec::groupId);
    Json.text(json.path("selectedNode")).ifPresent(spec::selectedNode);
    Json.textMap(json.path("secretRefs"))
        .forEach((use, ref) -> spec.secretRef(SecretUse.valueOf(use), ObjectRef.parse(ref)));
    if (json.has("sourceSnapshot")) {
      spec.fromSnapshot(SnapshotJson.read(json.path("sourceSnapshot")));
    } else if (json.has("sourceVolume")) {
      spec.fromVolume(VolumeJson.read(json.path("sourceVolume")));
    }
    return spec.build();
  }
}
