package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What the journal holds on one volume.
 *
 * @param original the in-tree object, as it was before it was touched
 * @param migrated the same object as one of Davit's
 * @param uid that of the one object under this name that a swap may change
 * @param outgoing that object as last seen, from before it is deleted until another is in its place
 * @param version the entry's resource version; empty text until it is stored
 */
record SavedVolume(
    ObjectNode original,
    ObjectNode migrated,
    String uid,
    Optional<ObjectNode> outgoing,
    String version) {

  SavedVolume withOutgoing(ObjectNode volume) {
    return new SavedVolume(original, migrated, uid, Optional.of(volume), version);
  }

  /** Returns the entry for when this object is the volume, and is staying. */
  SavedVolume restingOn(JsonNode volume) {
    return new SavedVolume(original, migrated, Meta.uid(volume), Optional.empty(), version);
  }

  String name() {
    return Meta.name(original);
  }

  /** Returns whether an object is the one on record or its replacement, and not someone else's. */
  boolean knows(JsonNode volume) {
    return Replacement.knows(volume, uid, outgoing.isPresent());
  }

  /**
   * Returns a new object for the volume, in either form. Only what differs between the two saved
   * forms is changed, so today's size, claim, labels and policy carry over.
   */
  ObjectNode convert(ObjectNode volume, Form goal) {
    ObjectNode copy = ExportedObjects.creatable(volume);
    if (Form.of(volume) != goal) {
      ObjectNode from = goal == Form.MIGRATED ? original : migrated;
      ObjectNode to = goal == Form.MIGRATED ? migrated : original;
      carryDifference(from, to, copy, "/spec");
      carryDifference(from, to, copy, "/metadata/annotations");
    }
    // The controller adds this label to the migrated form only.
    if (goal == Form.IN_TREE && copy.at("/metadata/labels") instanceof ObjectNode labels) {
      labels.remove(WellKnownNames.HANDLE);
    }
    return copy;
  }

  private static void carryDifference(JsonNode from, JsonNode to, ObjectNode copy, String part) {
    Set<String> fields = new LinkedHashSet<>();
    Stream.of(from, to).forEach(side -> side.at(part).fieldNames().forEachRemaining(fields::add));
    for (String field : fields) {
      JsonNode wanted = to.at(part).path(field);
      if (wanted.isMissingNode()) {
        copy.withObject(part).remove(field);
      } else if (!wanted.equals(from.at(part).path(field))) {
        copy.withObject(part).set(field, wanted.deepCopy());
      }
    }
  }
}
