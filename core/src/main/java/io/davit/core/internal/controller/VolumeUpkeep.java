package io.davit.core.internal.controller;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.HandleLabel;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;

/** Keeps a volume's handle label and its list of fenced nodes up to date. */
final class VolumeUpkeep {
  private final ReconcileContext context;
  private final Fences fences;

  /** What is to be done for one volume. */
  record Needs(boolean label, boolean fenceReview) {
    static Needs of(VolumeObject volume) {
      // A write would race with Kubernetes while it binds, or with a migration. The test of the
      // driver keeps other drivers' thousands of volumes out of the queue.
      boolean label =
          volume.is(Phase.BOUND)
              && volume.annotation(WellKnownNames.SWAPPING).isEmpty()
              && volume.driver().orElse("").endsWith(".davit.io")
              && HandleLabel.isMissingOn(volume);
      return new Needs(label, volume.annotation(WellKnownNames.FENCED).isPresent());
    }

    boolean any() {
      return label || fenceReview;
    }
  }

  VolumeUpkeep(ReconcileContext context) {
    this.context = context;
    fences = new Fences(context);
  }

  Requeue run(String volumeName, Needs needs) {
    if (needs.label()) {
      context.volume(volumeName).filter(live -> Needs.of(live).label()).ifPresent(this::label);
    }
    return needs.fenceReview() ? fences.review(volumeName) : Requeue.DONE;
  }

  private void label(VolumeObject volume) {
    context
        .api()
        .patchIfUnchanged(ApiResource.VOLUME, volume.json(), HandleLabel.patchFor(volume).json());
  }
}
