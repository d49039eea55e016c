package io.davit.csi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A volume's CSI context: its attributes, and the facts for which CSI has no field. */
final class VolumeContext {
  private static final int MAX_ID_BYTES = 128;
  private static final String OURS = "csi.davit.io/";
  private static final String NAME = OURS + "name";
  private static final String FS_TYPE = OURS + "fsType";
  private static final String GROUP_ID = OURS + "gid";

  /** Keys that are not attributes: ours, and those that kubelet and the sidecars add. */
  private static final List<String> NOT_ATTRIBUTES =
      List.of(OURS, "csi.storage.k8s.io/", "storage.kubernetes.io/");

  private VolumeContext() {}

  static Map<String, String> of(Volume volume) {
    Map<String, String> context = new TreeMap<>(volume.attributes());
    context.put(NAME, volume.name());
    volume.fsType().ifPresent(type -> context.put(FS_TYPE, type));
    Optional.ofNullable(volume.annotations().get(Volume.GROUP_ID_ANNOTATION))
        .ifPresent(id -> context.put(GROUP_ID, id));
    return context;
  }

  /** Returns a volume of which nothing but its context is known. */
  static Volume read(String driver, String handle, Map<String, String> context) {
    if (handle.getBytes(UTF_8).length > MAX_ID_BYTES) {
      throw ErrorKind.NOT_FOUND.error("no volume has an id of more than %d bytes", MAX_ID_BYTES);
    }
    Volume.Builder volume =
        Volume.builder(driver)
            .handle(handle)
            .name(context.getOrDefault(NAME, ""))
            .fsType(context.getOrDefault(FS_TYPE, ""));
    context.forEach(
        (key, value) -> {
          if (NOT_ATTRIBUTES.stream().noneMatch(key::startsWith)) {
            volume.attribute(key, value);
          }
        });
    return volume.build();
  }

  /** Returns whether a context is empty, or has just the attributes of a known volume. */
  static boolean describes(Volume told, Volume known) {
    return told.attributes().isEmpty()
        || told.attributes()
            .equals(read(known.driver(), known.handle(), known.attributes()).attributes());
  }
}
