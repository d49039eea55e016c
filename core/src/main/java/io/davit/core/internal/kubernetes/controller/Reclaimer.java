package io.davit.core.internal.kubernetes.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.StorageException;
import io.davit.core.Operation;
import io.davit.core.internal.claims.ClaimObject;
import io.davit.core.internal.claims.PersistentVolumes;
import io.davit.core.internal.claims.VolumeObject;
import io.davit.core.internal.kubernetes.Kind;
import io.davit.core.internal.kubernetes.Marks;
import io.davit.core.internal.kubernetes.Meta;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows a volume's reclaim policy, and keeps Davit's finalizers on it just while they are needed.
 * Its key is the volume's name. It needs nothing but the volume: no class, claim or namespace.
 */
final class Reclaimer implements Job {
  private static final Logger LOG = LoggerFactory.getLogger(Reclaimer.class);
  private static final String FAILED = "VolumeFailedDelete";

  private final Workspace work;

  /** What decides whether a volume needs this job. */
  record Facts(
      boolean owned,
      boolean deletePolicy,
      boolean bound,
      boolean released,
      boolean deleting,
      boolean heldForReclaim,
      boolean heldForDetach) {
    static Facts of(VolumeObject volume, String installationId) {
      List<String> finalizers = Meta.finalizers(volume.json());
      return new Facts(
          Marks.isOwned(volume.json(), installationId),
          volume.reclaimPolicy().equals(VolumeObject.DELETE),
          volume.phase().equals("Bound"),
          volume.phase().equals("Released") || volume.phase().equals("Failed"),
          volume.isBeingDeleted(),
          finalizers.contains(Marks.RECLAIM_FINALIZER),
          finalizers.contains(Marks.ATTACH_FINALIZER));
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
          || (isLeaving() && (heldForReclaim || heldForDetach));
    }
  }

  Reclaimer(Workspace work) {
    this.work = work;
  }

  @Override
  public String name() {
    return "reclaim";
  }

  @Override
  public Next run(String name) {
    boolean concernsUs =
        work.state()
            .volumes
            .find(name)
            .filter(volume -> volume.reclaim().needsWork())
            .filter(
                volume ->
                    volume.reclaim().owned()
                        || volume.reclaim().heldForReclaim()
                        || work.serves(volume.driver()))
            .isPresent();
    // The end of an intent queues the volume again.
    if (!concernsUs || work.intents().has(name)) {
      return Next.DONE;
    }
    return work.read(Kind.VOLUME, name).map(this::reclaim).orElse(Next.DONE);
  }

  private Next reclaim(ObjectNode found) {
    Facts facts = Facts.of(new VolumeObject(found), work.runtime().installationId());
    boolean attached = work.state().attachments.indexed(Meta.name(found)).findAny().isPresent();
    ObjectNode object = found;
    if (facts.isLeaving() && !attached) {
      object = work.api().setFinalizer(Kind.VOLUME, object, Marks.ATTACH_FINALIZER, false);
    }
    if (!facts.deleting() || !facts.dataGoesWithIt()) {
      object =
          work.api()
              .setFinalizer(Kind.VOLUME, object, Marks.RECLAIM_FINALIZER, facts.dataGoesWithIt());
    }
    Reporter.Subject subject = Reporter.Subject.of(Kind.VOLUME, object);
    if (!facts.dataGoesWithIt()) {
      if (facts.released() && facts.deletePolicy() && !facts.deleting()) {
        work.reporter()
            .warn(
                subject,
                FAILED,
                "its data is kept, since this installation did not provision it; to have it deleted, annotate it %s=%s"
                    .formatted(Marks.OWNER, work.runtime().installationId()));
      }
      return Next.DONE;
    }
    // Without the finalizer, a volume that is being deleted is one that we have finished with.
    if (!(facts.released() || facts.isLeaving()) || (facts.deleting() && !facts.heldForReclaim())) {
      return Next.DONE;
    }
    if (attached) {
      work.reporter().note(subject, "VolumeDelete", "waiting for the volume to be detached");
      return Next.DONE;
    }
    return deleteUnlessClaimed(object, facts, subject);
  }

  private Next deleteUnlessClaimed(ObjectNode object, Facts facts, Reporter.Subject subject) {
    VolumeObject volume = new VolumeObject(object);
    if (volume.claimUid().isEmpty()) {
      // Someone has cleared the claim, to use the data again.
      if (facts.deleting()) {
        work.reporter().warn(subject, FAILED, "its data is kept, since no claim has released it");
        work.api().setFinalizer(Kind.VOLUME, object, Marks.RECLAIM_FINALIZER, false);
      }
      return Next.DONE;
    }
    if (isClaimed(volume)) {
      return Next.after(work.settings().timing().firstRetry().multipliedBy(30));
    }
    try {
      work.runtime()
          .withNotices(notice -> work.reporter().note(subject, "VolumeDelete", notice))
          .delete(PersistentVolumes.readCsi(object));
    } catch (StorageException e) {
      return work.reporter().failed(subject, FAILED, Operation.DELETE, e);
    }
    LOG.info("deleted volume {}", volume.name());
    if (!facts.deleting()) {
      work.change(Kind.VOLUME, object, live -> work.api().deleteIfUnchanged(Kind.VOLUME, live));
    }
    work.change(
        Kind.VOLUME,
        object,
        live -> work.api().setFinalizer(Kind.VOLUME, live, Marks.RECLAIM_FINALIZER, false));
    return Next.DONE;
  }

  /** The phase can lag behind an edit of {@code claimRef}, so the claim itself is asked. */
  private boolean isClaimed(VolumeObject volume) {
    return volume
        .claim()
        .flatMap(ref -> work.read(Kind.CLAIM, ref.toString()))
        .map(ClaimObject::new)
        .filter(claim -> claim.uid().equals(volume.claimUid()))
        .filter(
            claim ->
                claim
                    .volumeName()
                    .map(volume.name()::equals)
                    // A new volume deleted before it was bound never will be, and its claim needs
                    // the name.
                    .orElse(
                        !(volume.isBeingDeleted()
                            && volume.name().equals(claim.provisionedName()))))
        .isPresent();
  }
}
