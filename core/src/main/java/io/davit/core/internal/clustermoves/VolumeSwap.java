package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.migration.Replacement;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Optional;

/**
 * Puts the other volume under the name that the claim is bound to, behind the gate. The one that
 * goes is first given a second object, so that each always has one.
 */
final class VolumeSwap extends Replacement {
  private final MoveScene scene;
  private final MoveEntry entry;
  private final boolean toOld;

  VolumeSwap(MoveScene scene, boolean toOld) {
    super(scene.api, scene.entry.volumeUid(), scene.entry.outgoing());
    this.scene = scene;
    this.entry = scene.entry;
    this.toOld = toOld;
  }

  static StorageException givenBack(MoveScene scene) {
    return ErrorKind.BUSY.error(
        "someone has given volume %s back to the claim, so it may have changed",
        scene.entry.volumeName());
  }

  static StorageException lost(MoveScene scene) {
    return ErrorKind.NOT_FOUND.error(
        "someone has deleted volume %s, or given it to another claim", scene.entry.volumeName());
  }

  /** Ends a replacement that has deleted its object, in whichever direction it went. */
  Optional<NextStep> recover() {
    if (scene.volume.isEmpty()) {
      if (scene.volumeIsTaken || entry.outgoing().isEmpty()) {
        return Optional.empty();
      }
      create();
      return NextStep.AGAIN;
    }
    ObjectNode volume = scene.volume.get();
    return Meta.uid(volume).equals(entry.volumeUid())
        ? Optional.empty()
        : scene.save(entry.restingOn(volume));
  }

  /** Has nothing to do once the wanted volume is in place, or if it cannot be put there. */
  Optional<NextStep> step() {
    if (scene.volume.isEmpty()) {
      // Someone has deleted the claim's volume, and the old one can still take its name.
      return toOld && !scene.volumeIsTaken && !scene.isClaimDeleted()
          ? waiting().flatMap(old -> scene.save(entry.replacing(old, gated(old, entry.gate()))))
          : Optional.empty();
    }
    ObjectNode volume = scene.volume.get();
    Gate gate = new Gate(scene);
    boolean inPlace = entry.isOld(volume) == toOld;
    if (inPlace && !(Meta.isDeleting(volume) && gate.isClosed())) {
      if (entry.outgoing().isEmpty()) {
        return Optional.empty();
      }
      // Turning back changes the object first, so that another run's delete of it fails.
      return gate.isClosed() && gate.isDue()
          ? gate.close(Optional.empty())
          : scene.save(entry.restingOn(volume));
    }
    if (!gate.isClosed()) {
      return NextStep.fail(givenBack(scene));
    }
    if (!MoveMarks.isSuspended(volume)) {
      return scene.write(MoveMarks.suspended(entry, volume));
    }
    if (!inPlace) {
      if (waiting().isEmpty()) {
        return NextStep.fail(
            ErrorKind.NOT_FOUND.error("the %s volume has gone", toOld ? "old" : "new"));
      }
      String aside = toOld ? entry.targetName().orElseThrow() : entry.keptName();
      if (scene.findVolume(aside).isEmpty()) {
        scene.api.create(ApiResource.VOLUME, MoveMarks.renamed(entry, volume, aside));
        return NextStep.AGAIN;
      }
    }
    takeDown(volume);
    return NextStep.AGAIN;
  }

  /** Returns the old volume under the name where it is kept, unless it has been put to use. */
  static Optional<ObjectNode> kept(MoveScene scene) {
    return scene
        .findVolume(scene.entry.keptName())
        .filter(volume -> MoveMarks.isWithheld(scene.entry, volume));
  }

  @Override
  protected void record(ObjectNode volume) {
    ObjectNode other =
        entry.isOld(volume) == toOld
            ? volume
            : waiting().orElseThrow(() -> ErrorKind.NOT_FOUND.error("a volume has just gone"));
    ObjectNode incoming = gated(other, MoveMarks.gate(volume));
    if (entry.isOld(volume) && !toOld) {
      inherit(new VolumeObject(volume), incoming);
    }
    scene.save(entry.replacing(volume, incoming));
  }

  @Override
  protected ObjectNode incoming(ObjectNode outgoing) {
    return entry.incoming().orElseThrow();
  }

  /** Returns a new object for this data under the claim's volume name, behind a closed gate. */
  private ObjectNode gated(ObjectNode volume, int round) {
    ObjectNode incoming = MoveMarks.renamed(entry, volume, entry.volumeName());
    MoveMarks.annotations(incoming).put(MoveMarks.GATE, String.valueOf(round));
    return incoming;
  }

  private Optional<ObjectNode> waiting() {
    return (toOld ? kept(scene) : new TargetVolume(scene).recorded())
        .filter(volume -> !Meta.isDeleting(volume));
  }

  private void inherit(VolumeObject old, ObjectNode incoming) {
    ObjectNode annotations = MoveMarks.annotations(incoming);
    if (entry.target().keepsRetain()) {
      annotations.put(MoveMarks.POLICY, VolumeObject.RETAIN);
    }
    if (new VolumeObject(incoming).groupId().isEmpty()) {
      old.groupId()
          .ifPresent(id -> annotations.put(Volume.GROUP_ID_ANNOTATION, String.valueOf(id)));
    }
    if (TemporaryClaims.isReadOnly(entry.target())) {
      incoming
          .withObjectProperty("spec")
          .set("accessModes", Json.array(entry.target().accessModes()));
    }
  }
}
