package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Writes a {@link Volume} as a PersistentVolume, and reads it back. */
public final class PersistentVolumes {
  public static final String MOUNT_OPTIONS_ANNOTATION = "volume.beta.kubernetes.io/mount-options";
  private static final String DELETION_SECRET = "volume.kubernetes.io/provisioner-deletion-secret-";

  private static final String PUBLISH_SECRET = "nodePublishSecretRef";
  private static final Map<SecretUse, String> SECRET_FIELDS =
      new EnumMap<>(
          Map.of(
              SecretUse.ATTACH, "controllerPublishSecretRef",
              SecretUse.EXPAND, "controllerExpandSecretRef",
              SecretUse.MOUNT, "nodeStageSecretRef"));

  /** Annotations that describe the object, or that a volume holds in another form. */
  private static final Set<String> NOT_THE_VOLUMES =
      Set.of(
          MOUNT_OPTIONS_ANNOTATION,
          DELETION_SECRET + "name",
          DELETION_SECRET + "namespace",
          VolumeObject.PROVISIONED_BY,
          NodeAffinity.NODE_ANNOTATION,
          "pv.kubernetes.io/bound-by-controller",
          "kubectl.kubernetes.io/last-applied-configuration");

  private PersistentVolumes() {}

  /** Returns an object with a CSI source, and with no class, claim or reclaim policy. */
  public static ObjectNode write(Volume volume) {
    ObjectNode object = Json.object().put("apiVersion", "v1").put("kind", "PersistentVolume");
    object.putObject("metadata").put("name", volume.name());
    ObjectNode spec = object.putObject("spec");
    spec.putObject("capacity").put("storage", Sizes.format(volume.sizeBytes()));
    spec.set("accessModes", Json.array(volume.accessModes()));
    spec.put("volumeMode", volume.volumeMode().toString());
    if (!volume.mountOptions().isEmpty()) {
      spec.set("mountOptions", Json.array(volume.mountOptions()));
    }
    NodeAffinity.write(object, volume);
    setSource(object, volume);
    return object;
  }

  /**
   * Returns the object for a new volume, with its request's class and a full {@code claimRef}.
   *
   * @param provisionedBy the driver name of the plugin that made it, which may not be its mounter
   */
  public static ObjectNode provisioned(
      Volume volume, VolumeSpec request, String reclaimPolicy, String provisionedBy) {
    ObjectNode object = write(volume);
    annotations(object).put(VolumeObject.PROVISIONED_BY, provisionedBy);
    ObjectNode spec = object.withObjectProperty("spec");
    spec.put("persistentVolumeReclaimPolicy", reclaimPolicy);
    request.className().ifPresent(name -> spec.put("storageClassName", name));
    request.claim().ifPresent(claim -> setClaim(object, claim, request.claimUid().orElse("")));
    return object;
  }

  public static void setClaim(ObjectNode object, ObjectRef claim, String uid) {
    ObjectNode ref = object.withObjectProperty("spec").putObject("claimRef");
    ref.put("apiVersion", "v1").put("kind", "PersistentVolumeClaim").setAll(reference(claim));
    if (!uid.isEmpty()) {
      ref.put("uid", uid);
    }
  }

  /** Replaces an object's source by the volume's CSI source, and adds the volume's annotations. */
  public static void setSource(ObjectNode object, Volume volume) {
    ObjectNode spec = object.withObjectProperty("spec");
    spec.remove(new VolumeObject(object).sourceFields());
    ObjectNode csi = spec.putObject("csi");
    csi.put("driver", volume.driver()).put("volumeHandle", volume.handle());
    volume.fsType().ifPresent(type -> csi.put("fsType", type));
    if (volume.readOnly()) {
      csi.put("readOnly", true);
    }
    if (!volume.attributes().isEmpty()) {
      csi.set("volumeAttributes", Json.object(volume.attributes()));
    }
    SECRET_FIELDS.forEach(
        (use, field) -> volume.secretRef(use).ifPresent(ref -> csi.set(field, reference(ref))));
    // A publish repairs a dead mount, and the agent may not read Secrets itself.
    volume.secretRef(SecretUse.MOUNT).ifPresent(ref -> csi.set(PUBLISH_SECRET, reference(ref)));
    volume.annotations().forEach((key, value) -> annotations(object).put(key, value));
    volume
        .secretRef(SecretUse.PROVISION)
        .ifPresent(
            ref ->
                annotations(object)
                    .put(DELETION_SECRET + "name", ref.name())
                    .put(DELETION_SECRET + "namespace", ref.namespace()));
  }

  /** Reads a volume; an in-tree source's references default to its claim's namespace. */
  public static Volume read(JsonNode object, Volumes runtime) {
    return read(
        object,
        runtime,
        new VolumeObject(object).claim().map(ObjectRef::namespace).orElse("default"));
  }

  /** Reads a volume with a CSI source, or with an in-tree one that some plugin understands. */
  public static Volume read(JsonNode object, Volumes runtime, String namespace) {
    VolumeObject view = new VolumeObject(object);
    List<String> sources = view.sourceFields();
    if (sources.size() != 1) {
      throw ErrorKind.INVALID.error(
          "spec: a volume needs one source, such as csi or glusterfs, but this has %s",
          sources.isEmpty() ? "none" : String.join(" and ", sources));
    }
    String field = sources.get(0);
    if (field.equals("csi")) {
      return readCsi(object);
    }
    Map<String, Object> source = Json.plainMap(view.spec().path(field));
    return complete(runtime.readSource(field, source, view.name(), namespace).toBuilder(), view);
  }

  /** Reads a volume that has a CSI source, which takes no plugin. */
  public static Volume readCsi(JsonNode object) {
    VolumeObject view = new VolumeObject(object);
    JsonNode csi = view.spec().path("csi");
    Volume.Builder volume =
        Volume.builder(csi.path("driver").asText(""))
            .handle(csi.path("volumeHandle").asText(""))
            .fsType(csi.path("fsType").asText(""))
            .readOnly(csi.path("readOnly").asBoolean())
            .attributes(Json.textMap(csi.path("volumeAttributes")));
    secret(csi.path(PUBLISH_SECRET)).ifPresent(ref -> volume.secretRef(SecretUse.MOUNT, ref));
    SECRET_FIELDS.forEach(
        (use, field) -> secret(csi.path(field)).ifPresent(ref -> volume.secretRef(use, ref)));
    return complete(volume, view);
  }

  private static Volume complete(Volume.Builder volume, VolumeObject view) {
    Map<String, String> annotations = view.annotations();
    String secretName = annotations.getOrDefault(DELETION_SECRET + "name", "");
    if (!secretName.isEmpty()) {
      String namespace = annotations.getOrDefault(DELETION_SECRET + "namespace", "");
      volume.secretRef(SecretUse.PROVISION, ObjectRef.of(namespace, secretName));
    }
    annotations.keySet().removeAll(NOT_THE_VOLUMES);
    NodeAffinity.read(view, volume);
    return volume
        .name(view.name())
        .sizeBytes(view.capacityBytes())
        .accessModes(view.accessModes())
        .volumeMode(view.volumeMode())
        .mountOptions(mountOptions(view))
        .annotations(annotations)
        .build();
  }

  private static List<String> mountOptions(VolumeObject view) {
    return view.annotation(MOUNT_OPTIONS_ANNOTATION)
        .map(
            list ->
                Stream.of(list.split(",")).map(String::strip).filter(o -> !o.isEmpty()).toList())
        .orElseGet(() -> Json.texts(view.spec().path("mountOptions")));
  }

  private static Optional<ObjectRef> secret(JsonNode ref) {
    return Json.text(ref.path("name"))
        .map(name -> ObjectRef.of(ref.path("namespace").asText(""), name));
  }

  private static ObjectNode reference(ObjectRef ref) {
    return Json.object().put("name", ref.name()).put("namespace", ref.namespace());
  }

  private static ObjectNode annotations(ObjectNode object) {
    return object.withObjectProperty("metadata").withObjectProperty("annotations");
  }
}
