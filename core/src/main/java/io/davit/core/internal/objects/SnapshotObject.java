package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import java.time.Instant;
import java.util.Optional;

/** A VolumeSnapshot. */
public record SnapshotObject(JsonNode json) implements KubeObject {
  public ObjectRef ref() {
    return ObjectRef.of(
        Json.text(json.path("metadata").path("namespace")).orElse("default"), name());
  }

  /** Returns the claim that it is taken of; empty if it names a content instead. */
  public Optional<ObjectRef> claim() {
    return Json.text(source().path("persistentVolumeClaimName"))
        .map(name -> ObjectRef.of(ref().namespace(), name));
  }

  public JsonNode source() {
    return json.path("spec").path("source");
  }

  public Optional<String> className() {
    return Json.text(json.path("spec").path("volumeSnapshotClassName"));
  }

  /** Returns the VolumeSnapshotContent that it is bound to. */
  public Optional<String> contentName() {
    return Json.text(status().path("boundVolumeSnapshotContentName"));
  }

  public boolean isReady() {
    return status().path("readyToUse").asBoolean();
  }

  public Optional<Instant> takenAt() {
    return Json.text(status().path("creationTime")).map(Instant::parse);
  }

  /** Returns the least size of a claim that is restored from it; 0 if unknown. */
  public long restoreSizeBytes() {
    return Json.text(status().path("restoreSize")).map(Sizes::parse).orElse(0L);
  }

  public Optional<String> lastFailure() {
    return Json.text(status().path("error").path("message"));
  }

  /** Says that a snapshot is taken, or was so already. */
  public static String outcome(ObjectRef ref, String time, long sizeBytes, boolean wasTaken) {
    return "%s %s %s (%s)"
        .formatted(
            Key.snapshot(ref),
            wasTaken ? "unchanged; it was taken at" : "taken at",
            time,
            Sizes.format(sizeBytes));
  }

  private JsonNode status() {
    return json.path("status");
  }
}
