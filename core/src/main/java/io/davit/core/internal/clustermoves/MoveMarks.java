package io.davit.core.internal.clustermoves;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.migration.ExportedObjects;
import io.davit.core.internal.migration.Replacement;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.UUID;

/** What a move leaves on volumes. The annotations are a stored format. Changes return a copy. */
final class MoveMarks {
  /** While a move keeps the volume under Retain: the reclaim policy to give back. */
  static final String POLICY = "davit.io/move-policy";

  /** While the volume is withheld from the claim: the round in which that was decided. */
  static final String GATE = "davit.io/move-gate";

  /** On a claim, for a moment. Any change makes Kubernetes look at its binding at once. */
  static final String NUDGE = "davit.io/move-nudge";

  private MoveMarks() {}

  /** Returns text that is the same for two objects just if they point to the same data. */
  static String sourceOf(JsonNode object) {
    VolumeObject volume = new VolumeObject(object);
    return volume
        .driver()
        .map(driver -> driver + " " + volume.handle())
        .orElseGet(
            () ->
                volume.sourceFields().stream()
                        .map(field -> field + " " + volume.spec().path(field))
                        .collect(joining(" "))
                    // One path on two nodes is two volumes.
                    + volume.spec().path("nodeAffinity"));
  }

  static boolean isOf(MoveEntry entry, JsonNode volume) {
    return Meta.annotation(volume, WellKnownNames.MOVE).equals(entry.id());
  }

  /** Returns the round of the volume's gate; 0 if it is open. */
  static int gate(JsonNode volume) {
    return volume.at("/metadata/annotations").path(GATE).asInt();
  }

  static boolean hasPolicy(JsonNode volume) {
    return !Meta.annotation(volume, POLICY).isEmpty();
  }

  static boolean isSuspended(JsonNode volume) {
    return hasPolicy(volume)
        && new VolumeObject(volume).reclaimPolicy().equals(VolumeObject.RETAIN);
  }

  /** Returns the reclaim policy that the volume's owner chose, which a move may have suspended. */
  static String chosenPolicy(JsonNode volume) {
    return isSuspended(volume)
        ? Meta.annotation(volume, POLICY)
        : new VolumeObject(volume).reclaimPolicy();
  }

  static ObjectNode marked(MoveEntry entry, ObjectNode volume) {
    ObjectNode copy = volume.deepCopy();
    annotations(copy).put(WellKnownNames.MOVE, entry.id());
    return copy;
  }

  static ObjectNode suspended(MoveEntry entry, ObjectNode volume) {
    ObjectNode copy = marked(entry, volume);
    annotations(copy).put(POLICY, chosenPolicy(volume));
    copy.withObjectProperty("spec").put("persistentVolumeReclaimPolicy", VolumeObject.RETAIN);
    return copy;
  }

  /** Returns a copy under this policy, with no trace of the move. */
  static ObjectNode released(ObjectNode volume, String policy) {
    ObjectNode copy = volume.deepCopy();
    annotations(copy).remove(List.of(WellKnownNames.MOVE, POLICY, GATE, Replacement.REPLACES));
    copy.withObjectProperty("spec").put("persistentVolumeReclaimPolicy", policy);
    return copy;
  }

  /**
   * Returns a copy under Retain that no claim can bind. Its {@code claimRef} has a UID that no
   * claim has, for Kubernetes would unbind a volume whose claim has another.
   */
  static ObjectNode withheld(MoveEntry entry, ObjectNode volume) {
    ObjectNode copy = suspended(entry, volume);
    ObjectRef nobody = ObjectRef.of(entry.claim().namespace(), entry.holderName());
    PersistentVolumes.setClaim(copy, nobody, nobodysUid(entry));
    return copy;
  }

  /** Returns whether it is set aside by this move, and nobody has given it to a claim since. */
  static boolean isWithheld(MoveEntry entry, JsonNode volume) {
    return new VolumeObject(volume).claimUid().equals(nobodysUid(entry));
  }

  /** Returns a new object of another name for the same data, withheld. */
  static ObjectNode renamed(MoveEntry entry, ObjectNode volume, String name) {
    ObjectNode copy = withheld(entry, ExportedObjects.creatable(volume));
    copy.withObjectProperty("metadata").put("name", name);
    annotations(copy).remove(List.of(GATE, Replacement.REPLACES));
    return copy;
  }

  static ObjectNode annotations(ObjectNode object) {
    return object.withObject("/metadata/annotations");
  }

  private static String nobodysUid(MoveEntry entry) {
    return UUID.nameUUIDFromBytes(entry.id().getBytes(UTF_8)).toString();
  }
}
