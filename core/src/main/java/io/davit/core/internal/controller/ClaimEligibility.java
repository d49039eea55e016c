package io.davit.core.internal.controller;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Mismatches;
import java.util.List;
import java.util.Optional;

/**
 * Says whether this controller is to provision a claim now. The class decides who serves a claim.
 * Its annotations, which a tenant can write, only say when.
 */
record ClaimEligibility(ReconcileContext context, TakeOver takeOver) {
  private static final List<String> HAND_OFF =
      List.of(
          "volume.kubernetes.io/storage-provisioner",
          "volume.beta.kubernetes.io/storage-provisioner");

  /** Returns when to look again, if the claim is not to be provisioned now. */
  Optional<Requeue> postponement(ClaimObject claim, ClassObject storageClass) {
    String provisioner = storageClass.provisioner();
    boolean delayed = storageClass.waitsForConsumer();
    Timing timing = context.settings().timing();
    if (delayed && claim.selectedNode().isEmpty()) {
      return Optional.of(Requeue.ON_CHANGE);
    }
    if (!takeOver.covers(provisioner)) {
      boolean ours = isHandedTo(provisioner, claim) && context.serves(provisioner);
      return ours ? Optional.empty() : Optional.of(Requeue.DONE);
    }
    Optional<String> obstacle = takeOver.obstacle(provisioner);
    if (obstacle.isPresent()) {
      context
          .events()
          .note(
              EventRecorder.Subject.of(ApiResource.CLAIM, claim.json()),
              "TakeOverIdle",
              obstacle.get());
      return Optional.of(Requeue.after(timing.slowRetry()));
    }
    // Kubernetes does not annotate a taken-over claim for us when it finds no volume, so it may
    // still be about to bind the claim to an existing one.
    return !delayed && anExistingVolumeFits(claim)
        ? Optional.of(Requeue.after(timing.firstRetry().multipliedBy(5)))
        : Optional.empty();
  }

  private static boolean isHandedTo(String provisioner, ClaimObject claim) {
    return HAND_OFF.stream()
        .anyMatch(key -> claim.annotation(key).equals(Optional.of(provisioner)));
  }

  private boolean anExistingVolumeFits(ClaimObject claim) {
    return context
        .state()
        .availableFor(claim)
        .anyMatch(volume -> Mismatches.of(claim, volume, Optional.empty()).isEmpty());
  }
}
