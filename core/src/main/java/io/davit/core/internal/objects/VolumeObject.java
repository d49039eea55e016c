package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** A PersistentVolume. {@link PersistentVolumes} turns one into a {@link Volume} and back. */
public record VolumeObject(JsonNode json) implements StorageObject {
  public static final String PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
  public static final String DELETE = "Delete";
  public static final String RETAIN = "Retain";

  private static final Set<String> NOT_SOURCES =
      Set.of(
          "accessModes",
          "capacity",
          "claimRef",
          "mountOptions",
          "nodeAffinity",
          "persistentVolumeReclaimPolicy",
          "storageClassName",
          "volumeAttributesClassName",
          "volumeMode");

  @Override
  public String phase() {
    return Json.text(json.path("status").path("phase")).orElse("Available");
  }

  public long capacityBytes() {
    return Sizes.parse(spec().path("capacity").path("storage").asText(""));
  }

  public String reclaimPolicy() {
    return Json.text(spec().path("persistentVolumeReclaimPolicy")).orElse(RETAIN);
  }

  /** Returns the driver of its CSI source; empty if it has another kind of source. */
  public Optional<String> driver() {
    return Json.text(spec().path("csi").path("driver"));
  }

  /** Returns the handle of its CSI source; empty text if it has another kind of source. */
  public String handle() {
    return spec().path("csi").path("volumeHandle").asText("");
  }

  /** Returns whether it has the name that is provisioned for its claim. */
  public boolean wasMadeForItsClaim() {
    return name().equals(ClaimObject.provisionedName(claimUid()));
  }

  /** Kubernetes prefers an existing volume to a new one, and that may hold someone's data. */
  public boolean wasProvisionedSince(Instant time) {
    return wasMadeForItsClaim()
        || ((provisionedBy().isPresent() || !wasMatched())
            && createdAt().filter(time::isAfter).isEmpty());
  }

  /** Returns whether Kubernetes chose its claim. A CSI provisioner names the claim itself. */
  public boolean wasMatched() {
    return annotation("pv.kubernetes.io/bound-by-controller").isPresent();
  }

  /** Returns whether its claim has let go of it. */
  public boolean isReleased() {
    return is(Phase.RELEASED) || is(Phase.FAILED);
  }

  public Optional<String> provisionedBy() {
    return annotation(PROVISIONED_BY);
  }

  /** Returns the claim that it is reserved for, is bound to, or was released by. */
  public Optional<ObjectRef> claim() {
    JsonNode ref = spec().path("claimRef");
    return Json.text(ref.path("name"))
        .map(name -> ObjectRef.of(Json.text(ref.path("namespace")).orElse("default"), name));
  }

  /** Returns that claim as {@code NAMESPACE/NAME}, even if invalid; empty text if there is none. */
  public String claimKey() {
    JsonNode ref = spec().path("claimRef");
    String namespace = ref.path("namespace").asText("");
    return (namespace.isEmpty() ? "" : namespace + "/") + ref.path("name").asText("");
  }

  /** Returns that claim's UID; empty text if any claim of the name will do. */
  public String claimUid() {
    return spec().path("claimRef").path("uid").asText("");
  }

  public boolean isReservedFor(ClaimObject claim) {
    return claim().equals(Optional.of(claim.ref()))
        && (claimUid().isEmpty() || claimUid().equals(claim.uid()));
  }

  /** Returns the fields of its spec that say where the data is; a valid volume has one. */
  public List<String> sourceFields() {
    return spec()
        .propertyStream()
        .filter(field -> !field.getValue().isNull() && !NOT_SOURCES.contains(field.getKey()))
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Returns its group id; empty if the annotation is missing or malformed. */
  public OptionalInt groupId() {
    return parseGroupId(annotation(Volume.GROUP_ID_ANNOTATION).orElse(""));
  }

  public static OptionalInt parseGroupId(String text) {
    return text.matches("\\d{1,10}") && Long.parseLong(text) <= Integer.MAX_VALUE
        ? OptionalInt.of(Integer.parseInt(text))
        : OptionalInt.empty();
  }
}
