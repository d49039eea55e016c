package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Optional;
import java.util.stream.Stream;

/** The new volume under its own name. */
record TargetVolume(MoveScene scene) {
  /** Returns it if it is on record, and is still the move's. */
  Optional<ObjectNode> recorded() {
    return scene
        .entry
        .targetName()
        .flatMap(scene::findVolume)
        .filter(volume -> isForTargetClaim(volume) || MoveMarks.isWithheld(scene.entry, volume));
  }

  /** Also finds one that was made after the last run had died. */
  Optional<ObjectNode> search() {
    return scene.entry.targetName().isPresent() ? recorded() : provisioned().findFirst();
  }

  /** Returns the volumes of every claim that has had the name of the target's. */
  Stream<ObjectNode> provisioned() {
    return scene.api.list(ApiResource.VOLUME, "", "", "").stream().filter(this::isForTargetClaim);
  }

  boolean wasMadeForTheMove(JsonNode object) {
    return new VolumeObject(object).wasProvisionedSince(scene.entry.startedAt());
  }

  /** Judges the volume that the target's claim is bound to, and puts it on record. */
  Optional<NextStep> accept(ObjectNode object) {
    VolumeObject volume = new VolumeObject(object);
    MoveEntry.Target wanted = scene.entry.target();
    String gave = "class %s gave the volume %s, which".formatted(wanted.className(), volume.name());
    if (!wasMadeForTheMove(object) || scene.entry.isOld(object)) {
      return NextStep.fail(
          ErrorKind.UNSUPPORTED.error("%s was there before; a move fills only a new one", gave));
    }
    // Another provisioner may ignore a claim's source, and give an empty volume.
    if (scene.entry.snapshot().isPresent()
        && !volume.driver().equals(new VolumeObject(scene.volume.orElseThrow()).driver())) {
      return NextStep.fail(ErrorKind.UNSUPPORTED.error("%s is not of the snapshot's driver", gave));
    }
    if (volume.capacityBytes() < wanted.sizeBytes()) {
      return NextStep.fail(
          ErrorKind.NO_ROOM.error(
              "%s has %s and not %s",
              gave, Sizes.format(volume.capacityBytes()), Sizes.format(wanted.sizeBytes())));
    }
    if (!volume.accessModes().containsAll(wanted.accessModes())) {
      return NextStep.fail(
          ErrorKind.UNSUPPORTED.error(
              "%s has the access modes %s and not %s",
              gave, volume.accessModes(), wanted.accessModes()));
    }
    if (volume.volumeMode() != new VolumeObject(scene.volume.orElseThrow()).volumeMode()) {
      return NextStep.fail(
          ErrorKind.UNSUPPORTED.error("%s has the volume mode %s", gave, volume.volumeMode()));
    }
    Optional<String> astray = scene.entry.toNode().filter(node -> !reaches(node, volume));
    if (astray.isPresent()) {
      return NextStep.fail(
          ErrorKind.UNSUPPORTED.error(
              "%s node %s cannot reach; a class with the volumeBindingMode WaitForFirstConsumer heeds the node",
              gave, astray.get()));
    }
    return scene.save(
        scene.entry.withTarget(volume.name()).nextRound(),
        "made volume %s of class %s".formatted(volume.name(), wanted.className()));
  }

  private boolean reaches(String node, VolumeObject volume) {
    return scene.api.find(ApiResource.NODE, "", node).stream()
        .anyMatch(found -> ClusterNodes.facts(found).canReach(volume));
  }

  /** Fails if it has gone, or if the claim has outgrown it. */
  Optional<NextStep> requireFit() {
    Optional<ObjectNode> volume = recorded().filter(found -> !Meta.isDeleting(found));
    if (volume.isEmpty()) {
      return NextStep.fail(
          ErrorKind.NOT_FOUND.error(
              "the new volume %s has gone", scene.entry.targetName().orElseThrow()));
    }
    ClaimObject claim = new ClaimObject(scene.claim.orElseThrow());
    return claim.requestBytes() > new VolumeObject(volume.get()).capacityBytes()
        ? NextStep.fail(
            ErrorKind.NO_ROOM.error(
                "the claim has grown to %s, which is more than the new volume has",
                claim.request()))
        : Optional.empty();
  }

  Optional<NextStep> suspend() {
    return recorded()
        .filter(volume -> !MoveMarks.isSuspended(volume))
        .flatMap(volume -> scene.write(MoveMarks.suspended(scene.entry, volume)));
  }

  private boolean isForTargetClaim(JsonNode volume) {
    return new VolumeObject(volume)
            .claimKey()
            .equals(Meta.key(scene.namespace, scene.entry.targetClaimName()))
        && !scene.entry.isOld(volume);
  }
}
