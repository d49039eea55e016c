package io.davit.core.internal.controller;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.HandleLabel;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;

/**
 * Keeps a volume's handle label and its list of fenced nodes up to date. Its key is the volume's
 * name.
 */
final class UpkeepReconciler implements Reconciler {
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

  UpkeepReconciler(ReconcileContext context) {
    this.context = context;
    fences = new Fences(context);
  }

  @Override
  public String name() {
    return "upkeep";
  }

  @Override
  public Requeue reconcile(String name) {
    return context
        .state()
        .volumes
        .find(name)
        .filter(known -> context.serves(known.driver()))
        .map(known -> keepUp(name, known.upkeep()))
        .orElse(Requeue.DONE);
  }

  private Requeue keepUp(String name, Needs needs) {
    // Fences go first, so that a label which the API server refuses cannot hold them up.
    Requeue next = needs.fenceReview() ? fences.review(name) : Requeue.DONE;
    if (needs.label()) {
      context.volume(name).filter(live -> Needs.of(live).label()).ifPresent(this::label);
    }
    return next;
  }

  private void label(VolumeObject volume) {
    context
        .api()
        .patchIfUnchanged(ApiResource.VOLUME, volume.json(), HandleLabel.patchFor(volume).json());
  }
}
