package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.objects.VolumeObject;

/** The names that Davit leaves on a cluster's objects. They are a stored format. */
public final class WellKnownNames {
  /** On a volume: the driver name of the plugin that made it, never an alias. */
  public static final String PROVISIONED_BY = VolumeObject.PROVISIONED_BY;

  /** On a volume or an intent: the id of the installation that may delete its data. */
  public static final String OWNER = "davit.io/owner";

  /** On a volume: the UID of the intent that it fulfils. On a ConfigMap, a label: the format. */
  public static final String INTENT = "davit.io/intent";

  /** On a ConfigMap, a label: the format of the snapshot's intent that it holds. */
  public static final String SNAPSHOT_INTENT = "davit.io/snapshot-intent";

  /**
   * The finalizer that holds an owned volume's object until its data is deleted. The controller
   * adds it under the policy Delete, and removes it under any other.
   */
  public static final String RECLAIM_FINALIZER = "davit.io/reclaim";

  /** The finalizer that holds a VolumeAttachment, and its volume, until the node is shut out. */
  public static final String ATTACH_FINALIZER = "davit.io/detach";

  /** On a VolumeAttachment: its node was let in while the volume had a mode for one writer. */
  public static final String MAY_WRITE = "davit.io/may-write";

  /** On a volume, a label: see {@link HandleLabel}. */
  public static final String HANDLE = "davit.io/handle";

  /** On a volume: its {@link FencedNode}s. */
  public static final String FENCED = "davit.io/fenced";

  /** On a volume whose object a migration is replacing: the reclaim policy to give back. */
  public static final String SWAPPING = "davit.io/migration-policy";

  /** The id of a move: an annotation on its volumes, and a label on what else it makes. */
  public static final String MOVE = "davit.io/move";

  /** On the Lease: whether the leader's image has rsync, for the plan of a move. */
  public static final String HAS_RSYNC = "davit.io/has-rsync";

  /** The name of the Lease that picks the leader, in the controller's namespace. */
  public static final String LEASE = "davit-controller";

  static final String MANAGED_BY = "app.kubernetes.io/managed-by";
  static final String DAVIT = "davit";

  /** The reason of the event on a claim that fits nowhere. */
  public static final String NO_ROOM = "NoRoom";

  /** On an event: the same request will fail again, until someone changes it or the back end. */
  public static final String REFUSED = "davit.io/refused";

  private WellKnownNames() {}

  /** Marks a CSI volume as one whose data this installation deletes. */
  public static void own(ObjectNode volume, String driverName, String installationId) {
    volume
        .withObject("/metadata/annotations")
        .put(PROVISIONED_BY, driverName)
        .put(OWNER, installationId);
  }

  /** A copy of a volume from another home or cluster is not owned, whoever provisioned it. */
  public static boolean isOwned(JsonNode volume, String installationId) {
    return volume.path("spec").has("csi") && Meta.annotation(volume, OWNER).equals(installationId);
  }
}
