package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MovePhase;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The phases from the swap on: completing it, finishing the move, and rolling it back. */
record Ending(MoveScene scene) {
  /** Takes a move from SWAPPING to MOVED. */
  Optional<NextStep> swap() {
    MoveEntry entry = scene.entry;
    VolumeSwap swap = new VolumeSwap(scene, false);
    Gate gate = new Gate(scene);
    Disposal disposal = new Disposal(scene);
    Optional<ObjectNode> target = new TargetVolume(scene).recorded();
    return swap.recover()
        .or(swap::step)
        .or(() -> scene.volume.isEmpty() && !entry.isExposed() ? lostVolume() : Optional.empty())
        .or(gate::open)
        .or(() -> entry.isExposed() ? Optional.empty() : scene.save(entry.exposed()))
        .or(() -> target.filter(unused -> scene.isOnNew()).flatMap(disposal::removeTwin))
        .or(disposal::removeHelpers)
        .or(() -> gate.resume(true))
        .or(
            () ->
                scene.save(
                    entry.in(MovePhase.MOVED),
                    "claim %s is on %s, and its old volume is kept as %s"
                        .formatted(
                            entry.claim(), entry.info(false).destination(), entry.keptName())));
  }

  /** Takes a move from FINISHING to its end. */
  NextStep finish() {
    Disposal disposal = new Disposal(scene);
    return leaveIfTaken()
        .or(() -> VolumeSwap.kept(scene).flatMap(disposal::reclaim).filter(this::isWorthTaking))
        .or(() -> scene.findVolume(scene.entry.keptName()).flatMap(disposal::leave))
        .or(disposal::removeStrays)
        .orElseGet(scene::closeEntry);
  }

  /** A back end may keep a volume for as long as it has snapshots, so a restore does not wait. */
  private boolean isWorthTaking(NextStep step) {
    return scene.entry.snapshot().isEmpty() || !(step instanceof NextStep.Wait);
  }

  /** Takes a move from ROLLING_BACK to its end. The claim opens before anything else is awaited. */
  NextStep rollBack(boolean evict) {
    VolumeSwap swap = new VolumeSwap(scene, true);
    return swap.recover()
        .or(() -> scene.isOnNew() ? leaveNew(evict) : Optional.empty())
        .or(swap::step)
        .or(this::tidy)
        .orElseGet(scene::closeEntry);
  }

  /** Leaves the claim on its old volume, and nothing else. It does not write to the journal. */
  Optional<NextStep> tidy() {
    Gate gate = new Gate(scene);
    Disposal disposal = new Disposal(scene);
    return gate.open()
        .or(this::leaveIfTaken)
        .or(() -> VolumeSwap.kept(scene).flatMap(this::giveUpKept))
        .or(() -> gate.resume(true))
        .or(disposal::removeJobs)
        .or(this::giveUpTarget)
        .or(() -> hasOld() ? disposal.removeStrays() : Optional.empty());
  }

  /** Undoes what a run has done by an entry that another run had just removed. */
  Optional<NextStep> sweep() {
    MoveEntry entry = scene.entry;
    if (!entry.isExposed() && hasOld()) {
      return tidy();
    }
    Gate gate = new Gate(scene);
    Disposal disposal = new Disposal(scene);
    // With the claim's volume lost, what the other run has kept may be all that is left.
    if (scene.findVolume(entry.volumeName()).isEmpty() && !scene.isClaimDeleted()) {
      return disposal.removeHelpers();
    }
    // Later in the swap this run cannot have made it, and it may be the old data's only object.
    boolean keptIsStray = hasOld() || (!entry.isSwapped() && entry.outgoing().isEmpty());
    return gate.open()
        .or(() -> gate.resume(true))
        .or(
            () ->
                VolumeSwap.kept(scene)
                    .filter(kept -> keptIsStray && MoveMarks.isOf(entry, kept))
                    .flatMap(disposal::removeTwin))
        .or(disposal::removeStrays);
  }

  /** Returns why a claim that has had the new volume cannot have the old one again. */
  Optional<StorageException> obstacleToReturn() {
    Optional<VolumeObject> old =
        VolumeSwap.kept(scene).map(VolumeObject::new).filter(kept -> !kept.isBeingDeleted());
    if (old.isEmpty()) {
      return Optional.of(
          ErrorKind.NOT_FOUND.error(
              "its old volume %s has been deleted, or given to another claim",
              scene.entry.keptName()));
    }
    return scene
        .claim
        .map(ClaimObject::new)
        .filter(claim -> claim.requestBytes() > old.get().capacityBytes())
        .map(
            claim ->
                ErrorKind.NO_ROOM.error(
                    "it has grown to %s, and its old volume has %s",
                    claim.request(), Sizes.format(old.get().capacityBytes())));
  }

  /** Returns whether a rollback could still leave the claim on the new volume. */
  boolean canStayOnNew() {
    return scene.isOnNew() && scene.isExposed() && scene.entry.outgoing().isEmpty();
  }

  /** Closes the gate on the new volume, and stops whoever has been let in. */
  private Optional<NextStep> leaveNew(boolean evict) {
    MoveEntry entry = scene.entry;
    Gate gate = new Gate(scene);
    if (!entry.isExposed()) {
      if (!gate.isClosed()) {
        return NextStep.fail(
            ErrorKind.IN_USE.error("another run has just given it the new volume"));
      }
      return gate.isDue() ? gate.close(Optional.empty()) : Optional.empty();
    }
    if (entry.outgoing().isPresent()) {
      return Optional.empty();
    }
    if (scene.isClaimDeleted()) {
      return scene.save(entry.in(MovePhase.SWAPPING));
    }
    Optional<StorageException> obstacle = obstacleToReturn();
    if (obstacle.isPresent()) {
      return NextStep.fail(obstacle.get());
    }
    ClaimPods pods = ClaimPods.withCopies(scene.api, entry.claim());
    if (gate.isDue() && entry.writers().isEmpty()) {
      Optional<NextStep> held = evict ? pods.awaitBudgets() : Optional.empty();
      return held.or(() -> gate.close(Optional.empty()));
    }
    if (!gate.isClosed()) {
      return NextStep.fail(VolumeSwap.givenBack(scene));
    }
    return gate.awaitLost()
        .or(() -> pods.stop(scene, evict))
        .or(() -> scene.awaitDetach(List.of(entry.volumeName())));
  }

  private Optional<NextStep> leaveIfTaken() {
    return scene.volumeIsTaken
        ? scene.findVolume(scene.entry.volumeName()).flatMap(new Disposal(scene)::leave)
        : Optional.empty();
  }

  private Optional<NextStep> giveUpKept(ObjectNode kept) {
    Disposal disposal = new Disposal(scene);
    if (hasOld()) {
      return disposal.removeTwin(kept);
    }
    return scene.isClaimDeleted()
        ? disposal.reclaim(kept)
        : disposal.reclaim(kept, VolumeObject.RETAIN);
  }

  private Optional<NextStep> giveUpTarget() {
    Disposal disposal = new Disposal(scene);
    TemporaryClaims claims = new TemporaryClaims(scene);
    TargetVolume target = new TargetVolume(scene);
    // The claims are looked at first, so that a volume made in their last moment is found.
    Optional<NextStep> claimsLeft = claims.awaitNone();
    Optional<ObjectNode> volume = target.search();
    // With the old volume lost, even part of a copy may be all there is.
    boolean precious =
        volume.isPresent()
            && ((scene.entry.targetName().isEmpty() && !target.wasMadeForTheMove(volume.get()))
                || (!hasOld() && !scene.isClaimDeleted()));
    Function<ObjectNode, Optional<NextStep>> reclaim =
        found -> {
          if (precious) {
            return disposal.reclaim(found, VolumeObject.RETAIN);
          }
          return scene.entry.isExposed()
              ? disposal.reclaim(found)
              : disposal.reclaim(found, VolumeObject.DELETE);
        };
    return volume
        .filter(unused -> precious)
        .flatMap(reclaim)
        .or(claims::remove)
        .or(() -> claimsLeft)
        .or(() -> volume.flatMap(reclaim));
  }

  /** Returns whether the claim's volume has the old data, whoever made that object. */
  boolean hasOld() {
    return scene.findVolume(scene.entry.volumeName()).filter(scene.entry::isOld).isPresent();
  }

  private Optional<NextStep> lostVolume() {
    return NextStep.fail(VolumeSwap.lost(scene));
  }
}
