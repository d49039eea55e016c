package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.core.VolumeSpec;
import java.util.List;
import java.util.Optional;

/** A PersistentVolumeClaim. */
public record ClaimObject(JsonNode json) implements StorageObject {
  public static final String SELECTED_NODE = "volume.kubernetes.io/selected-node";
  static final String ALPHA_CLASS_ANNOTATION = "volume.alpha.kubernetes.io/storage-class";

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

  /** Refuses a claim that wants to start with another volume's data. */
  public void refuseDataSource() {
    for (String field : List.of("dataSource", "dataSourceRef")) {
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
    return volume.build();
  }
}
