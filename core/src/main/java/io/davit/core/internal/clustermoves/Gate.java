package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Optional;

/**
 * Withholds a volume from its claim, by pointing its {@code claimRef} elsewhere. Kubelet compares
 * that UID before each mount, and the scheduler places no pod of a Lost claim. Running pods keep
 * their mounts.
 */
record Gate(MoveScene scene) {
  /** Returns whether a gate of any round is closed. */
  boolean isClosed() {
    return scene
        .volume
        .filter(volume -> MoveMarks.gate(volume) > 0)
        .map(volume -> new VolumeObject(volume).claimUid())
        .filter(uid -> !uid.isEmpty() && !uid.equals(scene.entry.claimUid()))
        .isPresent();
  }

  /** Returns whether it has yet to be closed for the entry's round. */
  boolean isDue() {
    return MoveMarks.gate(scene.volume.orElseThrow()) < scene.entry.gate();
  }

  /** Hands the volume to a holder, or to nobody. */
  Optional<NextStep> close(Optional<ObjectNode> holder) {
    ObjectNode volume = MoveMarks.withheld(scene.entry, scene.volume.orElseThrow());
    holder
        .map(ClaimObject::new)
        .ifPresent(claim -> PersistentVolumes.setClaim(volume, claim.ref(), claim.uid()));
    MoveMarks.annotations(volume).put(MoveMarks.GATE, String.valueOf(scene.entry.gate()));
    return scene.write(volume);
  }

  /** Until then, the scheduler would place the replacement of an evicted pod by the old volume. */
  Optional<NextStep> awaitLost() {
    return scene.claim.flatMap(claim -> awaitPhase(claim, "Lost"));
  }

  /** Hands the volume back, and waits until Kubernetes has seen that. It stays under Retain. */
  Optional<NextStep> open() {
    return handBack().or(() -> scene.claim.flatMap(claim -> nudge(claim, "")));
  }

  private Optional<NextStep> handBack() {
    Optional<ObjectNode> ours = scene.volume.filter(found -> MoveMarks.isOf(scene.entry, found));
    if (ours.isEmpty()) {
      return Optional.empty();
    }
    ObjectNode volume = ours.get().deepCopy();
    if (MoveMarks.gate(volume) > scene.entry.gate()) {
      return NextStep.AGAIN;
    }
    if (MoveMarks.gate(volume) > 0) {
      MoveMarks.annotations(volume).remove(MoveMarks.GATE);
      PersistentVolumes.setClaim(volume, scene.entry.claim(), scene.entry.claimUid());
      return scene.write(volume);
    }
    if (scene.claim.isEmpty() || !MoveMarks.hasPolicy(volume)) {
      return Optional.empty();
    }
    // A provisioner goes by the phase, so Delete on a volume that is still Released would act.
    if (!new VolumeObject(volume).is(Phase.BOUND)) {
      return waitFor("volume " + Meta.name(volume), "Bound");
    }
    return awaitPhase(scene.claim.get(), "Bound");
  }

  /**
   * Gives back the reclaim policy, after {@link #open}.
   *
   * @param forGood whether to remove the mark too, without which no run can close the gate
   */
  Optional<NextStep> resume(boolean forGood) {
    return scene
        .volume
        .filter(volume -> MoveMarks.isOf(scene.entry, volume))
        .filter(volume -> forGood || MoveMarks.hasPolicy(volume))
        .map(volume -> MoveMarks.released(volume, MoveMarks.chosenPolicy(volume)))
        .flatMap(volume -> scene.write(forGood ? volume : MoveMarks.marked(scene.entry, volume)));
  }

  Optional<NextStep> awaitPhase(ObjectNode claim, String phase) {
    if (new ClaimObject(claim).phase().equals(phase)) {
      return Optional.empty();
    }
    // Left alone, a claim waits up to 15 s. One nudge may come before the volume's change is seen.
    String version = Meta.version(scene.volume.orElseThrow());
    nudge(claim, version + "/" + scene.api.clock().toSeconds());
    return waitFor("claim " + Meta.key(claim), phase);
  }

  /** Sets the nudge, or with empty text removes it. */
  private Optional<NextStep> nudge(ObjectNode claim, String value) {
    if (Meta.annotation(claim, MoveMarks.NUDGE).equals(value)) {
      return Optional.empty();
    }
    ObjectNode changed = claim.deepCopy();
    if (value.isEmpty()) {
      MoveMarks.annotations(changed).remove(MoveMarks.NUDGE);
    } else {
      MoveMarks.annotations(changed).put(MoveMarks.NUDGE, value);
    }
    try {
      scene.api.update(ApiResource.CLAIM, changed);
      return NextStep.AGAIN;
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED && e.kind() != ErrorKind.INVALID) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private static Optional<NextStep> waitFor(String subject, String phase) {
    return NextStep.waitFor(
        NextStep.Awaited.CLUSTER, "Kubernetes to mark " + subject + " " + phase, "");
  }
}
