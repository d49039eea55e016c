package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Optional;
import java.util.Set;

/** Where a volume stands with the claim that it names, judged as Kubernetes would. */
enum Binding {
  /** No claim wants it now, and none has had it. */
  UNCLAIMED,
  /** Its claim does not name it yet, and so could still be given another volume. */
  UNDER_WAY,
  /** Its claim names it, which can never change. */
  BOUND,
  /** It is bound to a claim that is being deleted. */
  ENDING,
  /** Its claim has gone, or has another volume: any policy but Retain would act at once. */
  RELEASED;

  /** Takes the claim that now has the name in the volume's {@code claimRef}. */
  static Binding of(JsonNode object, Optional<? extends JsonNode> namesake) {
    VolumeObject volume = new VolumeObject(object);
    Optional<ClaimObject> claim = namesake.map(ClaimObject::new).filter(volume::isReservedFor);
    Optional<String> named = claim.flatMap(ClaimObject::volumeName);
    if (named.equals(Optional.of(volume.name()))) {
      return claim.orElseThrow().isBeingDeleted() ? ENDING : BOUND;
    }
    if (claim.isPresent() && named.isEmpty()) {
      return UNDER_WAY;
    }
    boolean spent = Set.of("Released", "Failed").contains(volume.phase());
    return spent || !volume.claimUid().isEmpty() ? RELEASED : UNCLAIMED;
  }

  boolean isHeld() {
    return this == BOUND || this == ENDING;
  }

  /** Returns whether giving back the policy Delete would lead to a delete, with no more said. */
  boolean mustRetain() {
    return this == ENDING || this == RELEASED;
  }
}
