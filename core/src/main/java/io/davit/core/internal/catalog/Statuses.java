package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;

/** The fields that the catalog writes on objects, under the names that Kubernetes gives them. */
public final class Statuses {
  /** The reason in the status of a volume whose back end keeps it while it has snapshots. */
  static final String WAITS_FOR_SNAPSHOTS = "WaitsForSnapshots";

  private static final String GROWING = "allocatedResources";

  private Statuses() {}

  /** Returns why the last try to bind a Pending claim failed. */
  public static Optional<String> lastFailure(ClaimObject claim) {
    return Json.text(claim.json().path("status").path("conditions").path(0).path("message"));
  }

  /** Returns the size that an unfinished expansion was heading for. */
  static Optional<Long> growingTo(ClaimObject claim) {
    return Json.text(claim.json().path("status").path(GROWING).path("storage")).map(Sizes::parse);
  }

  static ObjectNode created(ObjectNode object) {
    newUid(object).put("creationTimestamp", now());
    return object;
  }

  static ObjectNode newUid(ObjectNode object) {
    return object.withObjectProperty("metadata").put("uid", UUID.randomUUID().toString());
  }

  static void setDeleting(ObjectNode object, boolean deleting) {
    ObjectNode metadata = object.withObjectProperty("metadata");
    if (deleting) {
      metadata.putIfAbsent("deletionTimestamp", object.textNode(now()));
    } else {
      metadata.remove("deletionTimestamp");
    }
  }

  static ObjectNode setPhase(ObjectNode object, Phase phase) {
    return object.putObject("status").put("phase", phase.toString());
  }

  static void setPending(ObjectNode claim, String why) {
    setPhase(claim, Phase.PENDING)
        .putArray("conditions")
        .addObject()
        .put("type", "Bound")
        .put("status", "False")
        .put("message", why);
  }

  static void setBound(ObjectNode claim, VolumeObject volume) {
    claim.withObjectProperty("spec").put("volumeName", volume.name());
    setPhase(claim, Phase.BOUND).set("accessModes", Json.array(volume.accessModes()));
    setCapacity(claim, volume.capacityBytes());
  }

  static void setCapacity(ObjectNode claim, long bytes) {
    setStorage(claim.withObjectProperty("status"), "capacity", bytes);
  }

  static void setRequest(ObjectNode claim, long bytes) {
    setStorage(claim.withObjectProperty("spec").withObjectProperty("resources"), "requests", bytes);
  }

  static void setGrowing(ObjectNode claim, long bytes) {
    setStorage(claim.withObjectProperty("status"), GROWING, bytes);
  }

  static void clearGrowing(ObjectNode claim) {
    claim.withObjectProperty("status").remove(GROWING);
  }

  static void setVolumeCapacity(ObjectNode volume, long bytes) {
    setStorage(volume.withObjectProperty("spec"), "capacity", bytes);
  }

  static void setWaiting(ObjectNode volume, String why) {
    setDeleting(volume, true);
    setPhase(volume, Phase.RELEASED).put("reason", WAITS_FOR_SNAPSHOTS).put("message", why);
  }

  /** Returns whether a volume's deletion has been put off until its last snapshot has gone. */
  public static boolean waitsForSnapshots(VolumeObject volume) {
    return volume.json().path("status").path("reason").asText().equals(WAITS_FOR_SNAPSHOTS);
  }

  static ObjectNode setNotTaken(ObjectNode snapshot) {
    return snapshot.putObject("status").put("readyToUse", false);
  }

  /** Notes why a try has failed, unless the snapshot is taken. */
  static void setNotTaken(ObjectNode snapshot, String why) {
    if (!new SnapshotObject(snapshot).isReady()) {
      setNotTaken(snapshot).putObject("error").put("message", why).put("time", now());
    }
  }

  static void setTaken(ObjectNode snapshot, Snapshot taken) {
    snapshot
        .putObject("status")
        .put("readyToUse", true)
        .put("creationTime", time(taken.takenAt()))
        .put("restoreSize", Sizes.format(taken.sizeBytes()));
  }

  /** Returns a time as Kubernetes writes it, in whole seconds. */
  static String time(Instant instant) {
    return Instant.ofEpochSecond(instant.getEpochSecond()).toString();
  }

  private static void setStorage(ObjectNode parent, String field, long bytes) {
    parent.putObject(field).put("storage", Sizes.format(bytes));
  }

  private static String now() {
    return time(Instant.now());
  }
}
