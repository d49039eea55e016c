package io.davit.core.internal.objects;

import io.davit.api.AccessMode;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.core.claims.ClaimExplanation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The rules of matching, each as the reason that it gives when it fails. */
public final class Mismatches {
  private static final String RELEASED = "it was released by ";

  /** A volume that a claim cannot take, and why. */
  public record NearMiss(String volume, List<String> reasons)
      implements ClaimExplanation.NearMiss {}

  private Mismatches() {}

  /** Returns why a claim cannot take a volume; nothing if it can. */
  public static List<String> of(ClaimObject claim, VolumeObject volume, Optional<NodeFacts> node) {
    List<String> reasons = new ArrayList<>();
    if (!volume.isReservedFor(claim)) {
      taken(claim, volume).ifPresent(reasons::add);
      if (!volume.className().equals(claim.className())) {
        reasons.add(differs("class", volume.className(), claim.className()));
      }
      // As in Kubernetes, naming a volume overrides the selector.
      if (claim.volumeName().isEmpty()) {
        claim
            .selector()
            .unmet(volume.labels())
            .forEach(rule -> reasons.add("its labels fail the selector " + rule));
        if (claim.annotation(ClaimObject.ALPHA_CLASS_ANNOTATION).isPresent()) {
          reasons.add(
              "it is not reserved for the claim, which the annotation "
                  + ClaimObject.ALPHA_CLASS_ANNOTATION
                  + " demands");
        }
      }
    }
    if (volume.capacityBytes() < claim.requestBytes()) {
      reasons.add(
          "it is too small: %s, and the claim asks for %s"
              .formatted(Sizes.format(volume.capacityBytes()), Sizes.format(claim.requestBytes())));
    }
    Set<AccessMode> missing = claim.accessModes();
    missing.removeAll(volume.accessModes());
    missing.forEach(mode -> reasons.add("it lacks the access mode " + mode));
    if (volume.volumeMode() != claim.volumeMode()) {
      reasons.add(differs("volumeMode", volume.volumeMode(), claim.volumeMode()));
    }
    if (!volume.attributesClassName().equals(claim.attributesClassName())) {
      reasons.add(
          differs("attributes class", volume.attributesClassName(), claim.attributesClassName()));
    }
    if (volume.isBeingDeleted()) {
      reasons.add("it is being deleted");
    }
    if (node.isPresent() && !node.get().canReach(volume)) {
      reasons.add("its node affinity leaves out " + node.get().name());
    }
    if (reasons.size() == 1 && reasons.get(0).startsWith(RELEASED)) {
      return List.of(reasons.get(0) + "; clear spec.claimRef to use it again");
    }
    return reasons;
  }

  /**
   * Returns the volumes that a claim cannot take, the closest first. Those in use by other claims
   * are left out, unless the claim names them.
   */
  public static List<NearMiss> nearMisses(
      ClaimObject claim, Stream<VolumeObject> volumes, Optional<NodeFacts> node) {
    return volumes
        .filter(volume -> isCandidate(claim, volume))
        .map(volume -> new NearMiss(volume.name(), of(claim, volume, node)))
        .filter(miss -> !miss.reasons().isEmpty())
        .sorted(
            Comparator.comparing((NearMiss miss) -> miss.reasons().size())
                .thenComparing(NearMiss::volume))
        .toList();
  }

  /** Returns false for a volume that is neither a match nor a near miss. */
  public static boolean isCandidate(ClaimObject claim, VolumeObject volume) {
    return claim
        .volumeName()
        .map(volume.name()::equals)
        .orElse(!volume.is(Phase.BOUND) || volume.isReservedFor(claim));
  }

  private static Optional<String> taken(ClaimObject claim, VolumeObject volume) {
    if (volume.claim().isEmpty()) {
      return Optional.of("it is " + volume.phase()).filter(text -> !volume.is(Phase.AVAILABLE));
    }
    ObjectRef holder = volume.claim().get();
    String who =
        holder.equals(claim.ref()) ? "an earlier claim named " + holder : holder.toString();
    return Optional.of(
        switch (volume.phase()) {
          case "Bound" -> "it is bound to " + who;
          case "Released", "Failed" -> RELEASED + who + " and may hold its data";
          default -> "it is reserved for " + who;
        });
  }

  private static String differs(String what, Object offered, Object wanted) {
    return "its %s is \"%s\", and the claim's is \"%s\"".formatted(what, offered, wanted);
  }
}
