package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The annotation that names the volumes which a claim has left by moving. Its manifest may still
 * name one of them, as it still names its first class.
 */
final class MoveMark {
  private static final String MOVED_FROM = "davit.io/moved-from";

  private MoveMark() {}

  static void add(ObjectNode claim, String volume) {
    Set<String> former = new LinkedHashSet<>(formerVolumes(new ClaimObject(claim)));
    former.add(volume);
    put(claim, String.join(",", former));
  }

  static void keep(ClaimObject stored, ObjectNode claim) {
    stored.annotation(MOVED_FROM).ifPresent(names -> put(claim, names));
  }

  static List<String> formerVolumes(ClaimObject claim) {
    return claim.annotation(MOVED_FROM).map(names -> List.of(names.split(","))).orElse(List.of());
  }

  static boolean hasMoved(ClaimObject claim) {
    return claim.annotation(MOVED_FROM).isPresent() && claim.is(Phase.BOUND);
  }

  /** Returns the class whose rules hold for a claim: after a move, that of its volume. */
  static String classOf(Catalog catalog, ClaimObject claim) {
    return claim
        .volumeName()
        .filter(name -> hasMoved(claim))
        .flatMap(catalog::volume)
        .map(VolumeObject::className)
        .orElse(claim.className());
  }

  private static void put(ObjectNode claim, String names) {
    claim.withObjectProperty("metadata").withObjectProperty("annotations").put(MOVED_FROM, names);
  }
}
