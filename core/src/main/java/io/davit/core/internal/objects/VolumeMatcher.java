package io.davit.core.internal.objects;

import io.davit.api.AccessMode;
import io.davit.api.ObjectRef;
import io.davit.core.internal.objects.VolumeIndex.Slot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Finds the existing volume that a claim takes.
 *
 * <p>A free volume is in one bucket for its class and modes, and in one more for each label. A
 * claim looks at the few buckets that offer its modes, and steps along those of its labels
 * together, skipping to where they agree. So the work grows with the logarithm of the number of
 * volumes; only those turned down by node affinity or by a set-based selector are visited one by
 * one.
 */
public final class VolumeMatcher {
  private static final int ALL_MODES = (1 << AccessMode.values().length) - 1;

  private VolumeMatcher() {}

  /**
   * Returns the volume that the claim names, or else the one reserved for it, or else the free one
   * with the fewest access modes, the smallest size and the first name.
   *
   * @param node where it will be used; if that is not known, node affinity is not checked
   */
  public static Optional<VolumeObject> find(
      ClaimObject claim, VolumeIndex index, Optional<NodeFacts> node) {
    Predicate<VolumeObject> fits = volume -> Mismatches.of(claim, volume, node).isEmpty();
    if (claim.volumeName().isPresent()) {
      return index.volume(claim.volumeName().get()).filter(fits);
    }
    Optional<VolumeObject> reserved =
        first(
            index,
            List.of(reservedBucket(claim.ref())),
            claim.requestBytes(),
            volume -> Mismatches.of(claim, volume, Optional.empty()).isEmpty());
    if (reserved.isPresent()) {
      return reserved.filter(fits);
    }
    if (claim.annotation(ClaimObject.ALPHA_CLASS_ANNOTATION).isPresent()) {
      return Optional.empty();
    }
    int wanted = bits(claim.accessModes());
    for (int count = Integer.bitCount(wanted); count <= Integer.bitCount(ALL_MODES); count++) {
      List<VolumeObject> best = new ArrayList<>();
      for (int modes = 0; modes <= ALL_MODES; modes++) {
        if (Integer.bitCount(modes) == count && (modes & wanted) == wanted) {
          List<String> buckets = freeBuckets(claim, modes, claim.selector().requiredLabels());
          first(index, buckets, claim.requestBytes(), fits).ifPresent(best::add);
        }
      }
      if (!best.isEmpty()) {
        return best.stream().min(Comparator.comparing(v -> new Slot(v.capacityBytes(), v.name())));
      }
    }
    return Optional.empty();
  }

  /** Returns whether Kubernetes would give a claim this volume, and provision none for it. */
  public static boolean wouldBind(ClaimObject claim, VolumeObject volume) {
    boolean offered =
        volume.claimKey().isEmpty()
            ? volume.className().equals(claim.className())
            : volume.claimKey().equals(claim.ref().toString());
    return offered && Mismatches.of(claim, volume, Optional.empty()).isEmpty();
  }

  /** Returns the buckets that a volume is in. The catalog stores these names. */
  public static List<String> buckets(VolumeObject volume) {
    if (volume.claim().isPresent()) {
      return List.of(reservedBucket(volume.claim().get()));
    }
    return volume.is(Phase.AVAILABLE) && !volume.isBeingDeleted()
        ? freeBuckets(volume, bits(volume.accessModes()), volume.labels())
        : List.of();
  }

  private static Optional<VolumeObject> first(
      VolumeIndex index, List<String> buckets, long leastBytes, Predicate<VolumeObject> fits) {
    Slot slot = new Slot(leastBytes, "");
    int agreeing = 0;
    for (int turn = 0; ; turn = (turn + 1) % buckets.size()) {
      Optional<Slot> found = index.ceiling(buckets.get(turn), slot);
      if (found.isEmpty()) {
        return Optional.empty();
      }
      agreeing = found.get().equals(slot) ? agreeing + 1 : 1;
      slot = found.get();
      if (agreeing == buckets.size()) {
        Optional<VolumeObject> volume = index.volume(slot.name()).filter(fits);
        if (volume.isPresent()) {
          return volume;
        }
        slot = slot.next();
      }
    }
  }

  private static String reservedBucket(ObjectRef claim) {
    return "claim " + claim;
  }

  private static List<String> freeBuckets(
      StorageObject object, int modes, Map<String, String> labels) {
    String bucket =
        String.join(
            " ",
            "free",
            object.className(),
            object.attributesClassName(),
            object.volumeMode().toString(),
            Integer.toString(modes));
    List<String> buckets = new ArrayList<>(List.of(bucket));
    labels.forEach((key, value) -> buckets.add(bucket + " " + key + "=" + value));
    return buckets;
  }

  private static int bits(Set<AccessMode> modes) {
    int bits = 0;
    for (AccessMode mode : modes) {
      bits |=
          switch (mode) {
            case READ_WRITE_ONCE -> 1;
            case READ_ONLY_MANY -> 2;
            case READ_WRITE_MANY -> 4;
            case READ_WRITE_ONCE_POD -> 8;
          };
    }
    return bits;
  }
}
