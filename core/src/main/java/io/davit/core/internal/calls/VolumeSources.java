package io.davit.core.internal.calls;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Volume;
import io.davit.core.internal.host.HostServices;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Tells two volumes that share a handle apart. A node keeps one mount for each handle, so the
 * second volume would show the first one's files.
 */
public final class VolumeSources {
  private VolumeSources() {}

  /**
   * Fails if a volume has another source than one with the same handle.
   *
   * @param where what to say of the other one, such as "is in the catalog"
   */
  public static void refuseIfDifferent(Volume volume, Volume other, String where) {
    Optional<String> attribute = difference(volume, other);
    if (attribute.isPresent()) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "the handle %s belongs to volume %s, which %s and has another \"%s\": give each volume a handle of its own",
          volume.handle(), other.name(), where, attribute.get());
    }
  }

  /** Returns the record that was found for a described volume, unless it has another source. */
  public static Volume checkedRecord(Volume described, Volume record) {
    refuseIfDifferent(described, record, "is on record");
    return record;
  }

  /** Returns an attribute that shows the two to be different volumes. */
  public static Optional<String> difference(Volume one, Volume other) {
    Set<String> names = new TreeSet<>(attributeNames(one));
    names.addAll(attributeNames(other));
    // Under two names they are two objects, which may share a mount only if they agree in full.
    boolean twoObjects = isNamed(one) && isNamed(other) && !one.name().equals(other.name());
    // Migration adds attributes to a named volume, and a CSI client may send no context at all.
    boolean mayGain =
        isNamed(one)
            || isNamed(other)
            || one.attributes().isEmpty()
            || other.attributes().isEmpty();
    for (String name : names) {
      String first = one.attributes().get(name);
      String second = other.attributes().get(name);
      boolean recordsDiffer =
          !Objects.equals(first, second) && !(mayGain && (first == null || second == null));
      if ((twoObjects || recordsDiffer) && !one.attribute(name).equals(other.attribute(name))) {
        return Optional.of(name);
      }
    }
    return Optional.empty();
  }

  /**
   * Fails if two volumes with one handle mount with Secrets of different content. A Secret can say
   * where the data is, as an Azure account's does.
   */
  public static void refuseOtherSecret(Volume volume, Volume mounted, HostServices host) {
    Optional<ObjectRef> ours = volume.secretRef(SecretUse.MOUNT);
    Optional<ObjectRef> theirs = mounted.secretRef(SecretUse.MOUNT);
    if (volume.name().equals(mounted.name())
        || ours.isEmpty()
        || theirs.isEmpty()
        || ours.equals(theirs)) {
      return;
    }
    if (!host.secrets().find(ours.get()).equals(host.secrets().find(theirs.get()))) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "the handle %s belongs to volume %s, which is mounted on this node with another Secret, %s: give each volume a handle of its own",
          volume.handle(), mounted.name(), theirs.get());
    }
  }

  private static boolean isNamed(Volume volume) {
    return !volume.name().equals(volume.handle());
  }

  private static List<String> attributeNames(Volume volume) {
    Stream<String> overridden =
        volume.annotations().keySet().stream()
            .filter(key -> key.startsWith(Volume.OVERRIDE_PREFIX))
            .map(key -> key.substring(Volume.OVERRIDE_PREFIX.length()));
    return Stream.concat(volume.attributes().keySet().stream(), overridden)
        // Kubernetes' sidecars add these, and they say nothing of where the data is.
        .filter(
            name ->
                !name.startsWith("csi.storage.k8s.io/")
                    && !name.startsWith("storage.kubernetes.io/"))
        .toList();
  }
}
