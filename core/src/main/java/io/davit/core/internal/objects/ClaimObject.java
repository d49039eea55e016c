package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Sizes;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.volumes.StandardKeys;
import java.util.List;
import java.util.Optional;

/** A PersistentVolumeClaim. */
public record ClaimObject(JsonNode json) implements StorageObject {
  public static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";
  static final String ALPHA_CLASS_ANNOTATION = "volume.alpha.kubernetes.io/storage-class";
  private static final List<String> DATA_SOURCE_FIELDS = List.of("dataSource", "dataSourceRef");

  public ObjectRef ref() {
    return ObjectRef.of(
        Json.text(json.path("metadata").path("namespace")).orElse("default"), name());
  }

  @Override
  public String phase() {
    return Json.text(json.path("status").path("phase")).orElse("Pending");
  }

  public long requestBytes() {
    return Sizes.parse(request());
  }

  /** Returns the size that it asks for, as written. */
  public String request() {
    return spec().path("resources").path("requests").path("storage").asText("");
  }

  /** Returns the size that it has been given, as written; empty text until it is bound. */
  public String capacity() {
    return json.path("status").path("capacity").path("storage").asText("");
  }

  /** Returns a copy that names no node. */
  public ClaimObject withoutSelectedNode() {
    ObjectNode copy = json.deepCopy();
    copy.withObjectProperty("metadata").withObjectProperty("annotations").remove(SELECTED_NODE);
    return new ClaimObject(copy);
  }

  public Optional<String> volumeName() {
    return Json.text(spec().path("volumeName"));
  }

  public boolean wantsVolume() {
    return volumeName().isEmpty() && !isBeingDeleted();
  }

  public Optional<String> selectedNode() {
    return annotation(SELECTED_NODE).filter(node -> !node.isEmpty());
  }

  /** Returns whether it says nothing about a class; {@code storageClassName: ""} says "none". */
  public boolean takesDefaultClass() {
    return annotation(CLASS_ANNOTATION).isEmpty() && !spec().hasNonNull("storageClassName");
  }

  /** Returns the name of the volume that is provisioned for it. */
  public String provisionedName() {
    return provisionedName(uid());
  }

  static String provisionedName(String claimUid) {
    return "pvc-" + claimUid;
  }

  public boolean hasSelector() {
    return !selector().isEmpty();
  }

  LabelSelector selector() {
    return new LabelSelector(spec().path("selector"));
  }

  /**
   * Returns the kind of its data source, if that is neither a claim nor a snapshot. A volume
   * populator then fills a volume through a claim of its own, and binds it to this one.
   */
  public Optional<String> populatorKind() {
    return DATA_SOURCE_FIELDS.stream()
        .map(spec()::path)
        .filter(source -> Json.text(source.path("apiGroup")).isPresent())
        .map(source -> source.path("kind").asText() + "." + source.path("apiGroup").asText())
        .filter(kind -> !kind.equals("VolumeSnapshot.snapshot.storage.k8s.io"))
        .findFirst();
  }

  /** Refuses a claim that wants to start with other data. */
  public void refuseDataSource() {
    if (populatorKind().isPresent()) {
      throw ErrorKind.UNSUPPORTED.error(
          "its data source is a %s, which only a cluster's volume populator can serve",
          populatorKind().get());
    }
    for (String field : DATA_SOURCE_FIELDS) {
      if (spec().hasNonNull(field)) {
        throw ErrorKind.UNSUPPORTED.error(
            "spec.%s: Davit cannot clone volumes or restore snapshots; remove the field to get an empty volume",
            field);
      }
    }
  }

  /** Returns what to provision for it, without a group id, or refuses by the field's name. */
  public VolumeSpec toSpec(ClassObject storageClass) {
    refuseDataSource();
    if (hasSelector()) {
      throw ErrorKind.UNSUPPORTED.error(
          "spec.selector: a claim with a selector takes only an existing volume; remove the field to have one provisioned");
    }
    if (!attributesClassName().isEmpty()) {
      throw ErrorKind.UNSUPPORTED.error(
          "spec.volumeAttributesClassName: Davit has no attribute classes; remove the field");
    }
    VolumeSpec.Builder volume =
        storageClass
            .specBuilder(provisionedName())
            .sizeBytes(requestBytes())
            .accessModes(accessModes())
            .volumeMode(volumeMode())
            .claim(ref())
            .claimUid(uid());
    selectedNode().ifPresent(volume::selectedNode);
    VolumeSpec plain = volume.build();
    StandardKeys keys = StandardKeys.of(plain.parameters());
    for (SecretUse use : SecretUse.values()) {
      keys.secret(use, plain, annotations()).ifPresent(ref -> volume.secretRef(use, ref));
    }
    return volume.build();
  }
}
