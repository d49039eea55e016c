package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;

/** The annotations that a migration leaves on objects. They are a stored format. */
final class SwapMarks {
  /** On a volume while it is being swapped: the reclaim policy to give back. */
  static final String SUSPENDED_POLICY = WellKnownNames.SWAPPING;

  /** On a volume while it is being swapped: the UID of the object that it stands in for. */
  static final String REPLACES = "davit.io/migration-replaces";

  /** On a volume that had lost its claim: the reclaim policy that it had before Retain. */
  static final String FORMER_POLICY = "davit.io/former-reclaim-policy";

  /** On a migrated volume: the in-tree driver that served it. */
  static final String MIGRATED_FROM = "davit.io/migrated-from";

  /** On a claim: the UID of its new volume object. Any change makes Kubernetes bind it at once. */
  static final String REBOUND_TO = "davit.io/rebound-to";

  private SwapMarks() {}

  static boolean isSuspended(JsonNode volume) {
    return !Meta.annotation(volume, SUSPENDED_POLICY).isEmpty();
  }

  static boolean isMigrated(JsonNode volume) {
    return volume.path("spec").has("csi") && !Meta.annotation(volume, MIGRATED_FROM).isEmpty();
  }

  /** Returns the reclaim policy that the volume's owner chose, which a swap may have suspended. */
  static String chosenPolicy(JsonNode volume) {
    String policy = new VolumeObject(volume).reclaimPolicy();
    return policy.equals(VolumeObject.RETAIN) && isSuspended(volume)
        ? Meta.annotation(volume, SUSPENDED_POLICY)
        : policy;
  }

  /** Returns a copy under Retain. If it is released, there will be no policy to give back. */
  static ObjectNode suspended(ObjectNode volume, boolean released) {
    ObjectNode copy = resumed(volume, released);
    annotations(copy).put(SUSPENDED_POLICY, new VolumeObject(copy).reclaimPolicy());
    return withPolicy(copy, VolumeObject.RETAIN);
  }

  /** Returns a copy with its policy back; or if it is released, under Retain with a note. */
  static ObjectNode resumed(ObjectNode volume, boolean released) {
    String policy = chosenPolicy(volume);
    ObjectNode copy = volume.deepCopy();
    annotations(copy).remove(List.of(SUSPENDED_POLICY, REPLACES));
    if (released && !policy.equals(VolumeObject.RETAIN)) {
      annotations(copy).put(FORMER_POLICY, policy);
    }
    return withPolicy(copy, released ? VolumeObject.RETAIN : policy);
  }

  static ObjectNode annotations(ObjectNode object) {
    return object.withObject("/metadata/annotations");
  }

  private static ObjectNode withPolicy(ObjectNode volume, String policy) {
    volume.withObjectProperty("spec").put("persistentVolumeReclaimPolicy", policy);
    return volume;
  }
}
