package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Operation;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.cluster.SidecarFinalizers;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.lifecycle.DeleteGuard;
import io.davit.core.internal.nodecalls.AgentNodes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows a volume's reclaim policy, and keeps Davit's finalizers on it just while they are needed.
 * Its key is the volume's name. It needs nothing but the volume: no class, claim or namespace.
 */
final class ReclaimReconciler implements Reconciler {
  private static final Logger LOG = LoggerFactory.getLogger(ReclaimReconciler.class);
  private static final String FAILED = "VolumeFailedDelete";
  private static final List<String> DATA_FINALIZERS =
      List.of(WellKnownNames.RECLAIM_FINALIZER, SidecarFinalizers.PROVISIONER);

  private final ReconcileContext context;

  /** What decides whether a volume needs this reconciler. */
  record Facts(
      boolean owned,
      boolean deletePolicy,
      boolean bound,
      boolean released,
      boolean deleting,
      boolean heldForReclaim,
      boolean heldForDetach,
      boolean heldBySidecar) {
    static Facts of(VolumeObject volume, String installationId) {
      List<String> finalizers = volume.finalizers();
      return new Facts(
          WellKnownNames.isOwned(volume.json(), installationId),
          volume.reclaimPolicy().equals(VolumeObject.DELETE),
          volume.is(Phase.BOUND),
          volume.isReleased(),
          volume.isBeingDeleted(),
          finalizers.contains(WellKnownNames.RECLAIM_FINALIZER),
          detachFinalizers(volume).stream().anyMatch(finalizers::contains),
          finalizers.contains(SidecarFinalizers.PROVISIONER));
    }

    boolean dataGoesWithIt() {
      return owned && deletePolicy;
    }

    boolean isLeaving() {
      return deleting && !bound;
    }

    boolean needsWork() {
      // While a volume is being bound, a write would only race with Kubernetes.
      boolean finalizerWrong = heldForReclaim != dataGoesWithIt() && (bound || released);
      return finalizerWrong
          || (released && deletePolicy)
          || (isLeaving() && (isHeldForData() || heldForDetach));
    }

    boolean isHeldForData() {
      return heldForReclaim || heldBySidecar;
    }
  }

  ReclaimReconciler(ReconcileContext context) {
    this.context = context;
  }

  @Override
  public String name() {
    return "reclaim";
  }

  @Override
  public Requeue reconcile(String name) {
    boolean concernsUs =
        context
            .state()
            .volumes
            .find(name)
            .filter(volume -> volume.reclaim().needsWork())
            .filter(
                volume ->
                    volume.reclaim().owned()
                        || volume.reclaim().heldForReclaim()
                        || context.serves(volume.driver()))
            .isPresent();
    // The end of an intent queues the volume again.
    if (!concernsUs || context.intents().has(name)) {
      return Requeue.DONE;
    }
    return context.read(ApiResource.VOLUME, name).map(this::reclaim).orElse(Requeue.DONE);
  }

  private Requeue reclaim(ObjectNode found) {
    Facts facts = Facts.of(new VolumeObject(found), context.runtime().installationId());
    boolean attached = context.state().attachments.indexed(Meta.name(found)).findAny().isPresent();
    ObjectNode object = found;
    if (facts.isLeaving() && !attached) {
      object =
          context.removeFinalizers(
              ApiResource.VOLUME, object, detachFinalizers(new VolumeObject(found)));
    }
    if (facts.isLeaving() && !facts.deletePolicy()) {
      object =
          context.removeFinalizers(
              ApiResource.VOLUME, object, List.of(SidecarFinalizers.PROVISIONER));
    }
    if (!facts.deleting() || !facts.dataGoesWithIt()) {
      object =
          context
              .api()
              .setFinalizer(
                  ApiResource.VOLUME,
                  object,
                  WellKnownNames.RECLAIM_FINALIZER,
                  facts.dataGoesWithIt());
    }
    EventRecorder.Subject subject = EventRecorder.Subject.of(ApiResource.VOLUME, object);
    if (!facts.dataGoesWithIt()) {
      boolean awaitsDeletion =
          facts.deleting() ? facts.isLeaving() && facts.heldBySidecar() : facts.released();
      if (awaitsDeletion && facts.deletePolicy()) {
        leaveUnownedData(object, subject);
      }
      return Requeue.DONE;
    }
    // Without the finalizer, a volume that is being deleted is one that we have finished with.
    if (!(facts.released() || facts.isLeaving()) || (facts.deleting() && !facts.isHeldForData())) {
      return Requeue.DONE;
    }
    return delete(object, facts, subject);
  }

  /**
   * Suggests adopting the volume, unless another has the same handle: adopting would then delete
   * that volume's data.
   */
  private void leaveUnownedData(ObjectNode object, EventRecorder.Subject subject) {
    VolumeObject volume = new VolumeObject(object);
    List<String> twins = new ClusterVolumeRecord(context, volume).twins();
    if (twins.isEmpty()) {
      context
          .events()
          .warn(
              subject,
              FAILED,
              "its data is kept, since this installation did not provision it; to have it deleted, annotate it %s=%s"
                  .formatted(WellKnownNames.OWNER, context.runtime().installationId()));
    } else if (volume.isBeingDeleted()) {
      keepData(object, subject, "it shares its handle with volume " + twins.get(0));
    }
  }

  private Requeue delete(ObjectNode object, Facts facts, EventRecorder.Subject subject) {
    VolumeObject volume = new VolumeObject(object);
    if (volume.claimUid().isEmpty()) {
      // Someone has cleared the claim, to use the data again.
      if (facts.deleting()) {
        keepData(object, subject, "no claim has released it");
      }
      return Requeue.DONE;
    }
    try {
      ClusterVolumeRecord record = new ClusterVolumeRecord(context, volume);
      context.requireReach(record.volume());
      DeleteGuard.delete(record, context.noting(subject, "VolumeDelete"));
      LOG.info("deleted volume {}", volume.name());
    } catch (AgentNodes.WrittenOff e) {
      context
          .events()
          .warn(subject, "VolumeWrittenOff", "its data is not deleted, since " + e.getMessage());
    } catch (DeleteGuard.Refusal refusal) {
      return afterRefusal(object, subject, refusal);
    } catch (StorageException e) {
      return context.events().failed(subject, FAILED, Operation.DELETE, withSnapshots(e, volume));
    }
    if (!facts.deleting()) {
      context.change(
          ApiResource.VOLUME,
          object,
          live -> context.api().deleteIfUnchanged(ApiResource.VOLUME, live));
    }
    context.change(
        ApiResource.VOLUME,
        object,
        live -> context.removeFinalizers(ApiResource.VOLUME, live, DATA_FINALIZERS));
    return Requeue.DONE;
  }

  /** Names the snapshots that may be why a back end has refused. The end of each brings a retry. */
  private StorageException withSnapshots(StorageException error, VolumeObject volume) {
    List<String> snapshots =
        context
            .state()
            .snapshots
            .contentsWith(volume.handle())
            .filter(content -> content.sourceHandle().equals(volume.handle()))
            .filter(content -> !content.handle().isEmpty())
            .map(ContentState::snapshotKey)
            .sorted()
            .toList();
    return error.kind() == ErrorKind.IN_USE && !snapshots.isEmpty()
        ? error.in("the volume waits for its snapshots (" + String.join(", ", snapshots) + ")")
        : error;
  }

  private Requeue afterRefusal(
      ObjectNode object, EventRecorder.Subject subject, DeleteGuard.Refusal refusal) {
    return switch (refusal.obstacle()) {
      case CLAIM -> Requeue.after(context.settings().timing().firstRetry().multipliedBy(30));
      case ATTACHMENT -> {
        // The attachment's end queues the volume again.
        context
            .events()
            .note(
                subject,
                "VolumeDelete",
                "waiting for the volume to be detached: " + refusal.getMessage());
        yield Requeue.DONE;
      }
      case COPY -> {
        // The end of the copy's intent queues the volume again.
        context.events().note(subject, "VolumeDelete", "waiting: " + refusal.getMessage());
        yield Requeue.DONE;
      }
      case TWIN -> leaveDataToTwin(object, subject, refusal.getMessage());
      case NOT_OWNED, MOUNT -> context.events().failed(subject, FAILED, Operation.DELETE, refusal);
    };
  }

  /**
   * Handles a volume whose handle another PersistentVolume shares. The volume that was provisioned
   * for its claim waits until the other has gone. Any other volume may be a copy that kept the
   * original's annotations, so it loses its owner annotation. Otherwise it would delete the data as
   * soon as the original's object went, even under Retain.
   */
  private Requeue leaveDataToTwin(ObjectNode object, EventRecorder.Subject subject, String why) {
    VolumeObject volume = new VolumeObject(object);
    if (volume.isBeingDeleted()) {
      keepData(object, subject, why);
    } else if (volume.wasMadeForItsClaim()) {
      context
          .events()
          .warn(subject, FAILED, "its data is kept until the other object has gone: " + why);
    } else {
      context
          .events()
          .warn(subject, FAILED, "its data is kept, and this object no longer owns it: " + why);
      context
          .api()
          .patchIfUnchanged(
              ApiResource.VOLUME,
              object,
              new Patch().annotation(WellKnownNames.OWNER, null).json());
    }
    return Requeue.DONE;
  }

  /** Lets an object that is being deleted go without its data. */
  private void keepData(ObjectNode object, EventRecorder.Subject subject, String why) {
    context.events().warn(subject, FAILED, "its data is kept, since " + why);
    context.removeFinalizers(ApiResource.VOLUME, object, DATA_FINALIZERS);
  }

  private static List<String> detachFinalizers(VolumeObject volume) {
    return List.of(
        WellKnownNames.ATTACH_FINALIZER, SidecarFinalizers.attacher(volume.driver().orElse("")));
  }
}
