package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;

/** Gives up the objects of a move's volumes. Data is only ever deleted by its provisioner. */
record Disposal(MoveScene scene) {
  /** Removes a second object for the data that is under the claim. */
  Optional<NextStep> removeTwin(ObjectNode twin) {
    if (!new VolumeObject(twin).reclaimPolicy().equals(VolumeObject.RETAIN)) {
      return scene.write(MoveMarks.suspended(scene.entry, twin));
    }
    if (!Meta.isDeleting(twin)) {
      scene.api.delete(ApiResource.VOLUME, twin);
      return NextStep.AGAIN;
    }
    // Davit's controller lets go of a volume only when the intent that made it has ended.
    List<String> staying =
        Meta.finalizers(twin).stream().filter(WellKnownNames.RECLAIM_FINALIZER::equals).toList();
    if (staying.equals(Meta.finalizers(twin))) {
      return NextStep.waitFor(
          NextStep.Awaited.CLUSTER, "Davit's controller to let go of " + Meta.name(twin), "");
    }
    ObjectNode bare = twin.deepCopy();
    bare.withObjectProperty("metadata").set("finalizers", Json.array(staying));
    return scene.write(bare);
  }

  /**
   * Puts a volume that no claim has under a policy, and under Delete waits for it to go. It stays
   * under Retain if someone else's object points to its data.
   */
  Optional<NextStep> reclaim(ObjectNode object, String wanted) {
    VolumeObject volume = new VolumeObject(object);
    Optional<String> sharer =
        volume.reclaimPolicy().equals(wanted) ? Optional.empty() : sharerOf(object);
    String policy = sharer.isPresent() ? VolumeObject.RETAIN : wanted;
    boolean deletes = policy.equals(VolumeObject.DELETE) && volume.provisionedBy().isPresent();
    if (volume.annotation(WellKnownNames.MOVE).isPresent()
        || !volume.reclaimPolicy().equals(policy)) {
      scene.write(MoveMarks.released(object, policy));
      if (!deletes) {
        String why =
            sharer
                .map(name -> "volume " + name + " points to the same data")
                .orElse(
                    policy.equals(VolumeObject.DELETE)
                        ? "no provisioner made it"
                        : "its reclaim policy is " + policy);
        scene.listener.notice(
            "volume %s is kept, Released, since %s".formatted(volume.name(), why));
      }
      return NextStep.AGAIN;
    }
    return deletes
        ? NextStep.waitFor(
            NextStep.Awaited.CLUSTER,
            "volume " + volume.name() + " to be deleted by " + volume.provisionedBy().orElseThrow(),
            scene.warningAbout(object))
        : Optional.empty();
  }

  Optional<NextStep> reclaim(ObjectNode object) {
    return reclaim(object, MoveMarks.chosenPolicy(object));
  }

  private Optional<String> sharerOf(ObjectNode volume) {
    String source = MoveMarks.sourceOf(volume);
    return scene.api.list(ApiResource.VOLUME, "", "", "").stream()
        .filter(other -> MoveMarks.sourceOf(other).equals(source))
        .filter(other -> !MoveMarks.isOf(scene.entry, other))
        .map(Meta::name)
        .filter(name -> !name.equals(Meta.name(volume)))
        .findFirst();
  }

  /** Lets go of a volume that someone has put to another use, under the policy that it has now. */
  Optional<NextStep> leave(ObjectNode volume) {
    if (!MoveMarks.isOf(scene.entry, volume)) {
      return Optional.empty();
    }
    scene.write(MoveMarks.released(volume, new VolumeObject(volume).reclaimPolicy()));
    scene.listener.notice(
        "volume %s is kept, since someone has changed its claimRef".formatted(Meta.name(volume)));
    return NextStep.AGAIN;
  }

  /** Removes the Jobs and the temporary claims. With the claim gone, Kubernetes does. */
  Optional<NextStep> removeHelpers() {
    return removeJobs().or(new TemporaryClaims(scene)::remove);
  }

  /** Removes what a run that lagged behind has made a second time, at the end of the move. */
  Optional<NextStep> removeStrays() {
    TargetVolume target = new TargetVolume(scene);
    return removeHelpers()
        .or(new TemporaryClaims(scene)::awaitNone)
        .or(
            () ->
                target
                    .provisioned()
                    .filter(volume -> !scene.entry.volumeNames().contains(Meta.name(volume)))
                    .filter(target::wasMadeForTheMove)
                    .findFirst()
                    .flatMap(volume -> reclaim(volume, VolumeObject.DELETE)));
  }

  Optional<NextStep> removeJobs() {
    return scene.claim.isPresent() ? CopyJobs.removeOld(scene) : Optional.empty();
  }
}
