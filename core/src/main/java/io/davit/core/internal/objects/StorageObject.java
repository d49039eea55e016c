package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.AccessMode;
import io.davit.api.VolumeMode;
import java.util.EnumSet;
import java.util.Set;

/** What claims and volumes have in common. */
public interface StorageObject extends KubeObject {
  /** The older way to name a class, which wins over the field. */
  String CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class";

  /** Returns its phase as written, which a cluster may know more of than {@link Phase}. */
  String phase();

  default boolean is(Phase wanted) {
    return phase().equals(wanted.toString());
  }

  default JsonNode spec() {
    return json().path("spec");
  }

  /** Returns the name of its class; empty text if it has none. */
  default String className() {
    return annotation(CLASS_ANNOTATION).orElse(spec().path("storageClassName").asText(""));
  }

  default String attributesClassName() {
    return spec().path("volumeAttributesClassName").asText("");
  }

  default Set<AccessMode> accessModes() {
    Set<AccessMode> modes = EnumSet.noneOf(AccessMode.class);
    spec().path("accessModes").forEach(mode -> modes.add(AccessMode.parse(mode.asText())));
    return modes;
  }

  default VolumeMode volumeMode() {
    return Json.text(spec().path("volumeMode"))
        .map(VolumeMode::parse)
        .orElse(VolumeMode.FILESYSTEM);
  }
}
