package io.davit.core.internal.controller;

import io.davit.api.StorageException;
import io.davit.core.Operation;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.HandleLabel;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.local.LocalPlugin;
import io.davit.core.internal.objects.NodeAffinity;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Optional;

/**
 * Keeps a volume's handle label, its node and its list of fenced nodes up to date. Its key is the
 * volume's name.
 */
final class UpkeepReconciler implements Reconciler {
  private final ReconcileContext context;
  private final Fences fences;

  /** What is to be done for one volume. */
  record Needs(boolean label, boolean node, boolean fenceReview) {
    static Needs of(VolumeObject volume) {
      // A write would race with Kubernetes while it binds, or with a migration. The test of the
      // driver keeps other drivers' thousands of volumes out of the queue.
      boolean settled =
          volume.is(Phase.BOUND)
              && volume.annotation(WellKnownNames.SWAPPING).isEmpty()
              && volume.driver().orElse("").endsWith(".davit.io");
      // Release 0.1.0 tied a local volume to no node, unless the scheduler had picked one.
      boolean untied =
          volume.driver().orElse("").equals(LocalPlugin.ID + ".davit.io")
              && !volume.spec().has("nodeAffinity")
              && volume.annotation(NodeAffinity.NODE_ANNOTATION).isEmpty();
      return new Needs(
          settled && HandleLabel.isMissingOn(volume),
          settled && untied,
          volume.annotation(WellKnownNames.FENCED).isPresent());
    }

    boolean any() {
      return label || node || fenceReview;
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
    return needs.node() && context.agents().isPresent()
        ? context.volume(name).flatMap(this::tieToItsNode).orElse(next)
        : next;
  }

  /** Returns when to try again, if the volume's node was not found. */
  private Optional<Requeue> tieToItsNode(VolumeObject volume) {
    try {
      context.located(PersistentVolumes.readCsi(volume.json()));
      return Optional.empty();
    } catch (StorageException e) {
      EventRecorder.Subject subject = EventRecorder.Subject.of(ApiResource.VOLUME, volume.json());
      return Optional.of(
          context.events().failed(subject, "VolumeNodeUnknown", Operation.INSPECT, e));
    }
  }

  private void label(VolumeObject volume) {
    context
        .api()
        .patchIfUnchanged(ApiResource.VOLUME, volume.json(), HandleLabel.patchFor(volume).json());
  }
}
