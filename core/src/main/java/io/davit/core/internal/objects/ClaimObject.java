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

  public boolean hasDataSource() {
    return DATA_SOURCE_FIELDS.stream().anyMatch(spec()::hasNonNull);
  }

  /**
   * Returns the claim or the snapshot that it is to be a copy of. Refuses any other kind, another
   * namespace, and two fields that disagree.
   */
  public Optional<Key> dataSource() {
    if (populatorKind().isPresent()) {
      throw ErrorKind.UNSUPPORTED.error(
          "its data source is a %s, which only a cluster's volume populator can serve; Davit copies a PersistentVolumeClaim or a VolumeSnapshot",
          populatorKind().get());
    }
    List<Key> named =
        DATA_SOURCE_FIELDS.stream()
            .filter(spec()::hasNonNull)
            .map(this::sourceIn)
            .distinct()
            .toList();
    if (named.size() > 1) {
      throw ErrorKind.INVALID.error(
          "spec.dataSource names %s, and spec.dataSourceRef names %s; remove one",
          named.get(0), named.get(1));
    }
    return named.stream().findFirst();
  }

  /** Makes a claim ask for a copy of a claim or a snapshot. */
  public static void setDataSource(ObjectNode claim, Key source) {
    ObjectNode spec = claim.withObjectProperty("spec");
    spec.remove("dataSourceRef");
    ObjectNode field = spec.putObject("dataSource");
    if (source.kind() == Kind.SNAPSHOT) {
      field.put("apiGroup", Kind.SNAPSHOT_GROUP);
    }
    field.put("kind", source.kind().kubernetesName()).put("name", source.name());
  }

  /** Returns a copy that asks for an empty volume. The caller adds the source to its request. */
  public ClaimObject withoutDataSource() {
    ObjectNode copy = json.deepCopy();
    copy.withObjectProperty("spec").remove(DATA_SOURCE_FIELDS);
    return new ClaimObject(copy);
  }

  private Key sourceIn(String field) {
    JsonNode source = spec().path(field);
    String own = ref().namespace();
    String namespace = Json.text(source.path("namespace")).orElse(own);
    if (!namespace.equals(own)) {
      throw ErrorKind.UNSUPPORTED.error(
          "spec.%s.namespace: a claim in %s cannot copy from the namespace %s",
          field, own, namespace);
    }
    // A group other than that of snapshots has been refused as a populator's.
    Kind kind = Json.text(source.path("apiGroup")).isPresent() ? Kind.SNAPSHOT : Kind.CLAIM;
    String written = source.path("kind").asText("");
    if (!written.equals(kind.kubernetesName())) {
      throw ErrorKind.UNSUPPORTED.error(
          "spec.%s.kind: a source is a PersistentVolumeClaim, or a VolumeSnapshot with apiGroup: %s, not \"%s\" with no apiGroup",
          field, Kind.SNAPSHOT_GROUP, written);
    }
    return Key.of(kind, ObjectRef.of(own, source.path("name").asText("")));
  }

  /**
   * Returns what to provision for it, without a group id, or refuses by the field's name. It
   * refuses a data source, so that only a caller who knows of {@link #withoutDataSource} serves
   * one.
   */
  public VolumeSpec toSpec(ClassObject storageClass) {
    if (dataSource().isPresent()) {
      throw ErrorKind.UNSUPPORTED.error(
          "spec.dataSource: %s cannot be copied here", dataSource().get());
    }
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
            .requisiteTopologies(storageClass.allowedTopologies())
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
