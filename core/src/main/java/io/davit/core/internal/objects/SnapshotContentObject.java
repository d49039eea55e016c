package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.internal.support.SnapshotJson;
import java.util.Optional;

/**
 * A VolumeSnapshotContent. It has no namespace, so only an administrator can write it. It either
 * names a volume to take a snapshot of, or imports a snapshot by its handle.
 */
public record SnapshotContentObject(JsonNode json) implements KubeObject {
  /** The annotation that holds the finished snapshot as {@link SnapshotJson}. A stored format. */
  public static final String RECORD = "davit.io/snapshot";

  /** The StorageClass of the volume that it was taken of, which may have moved or gone since. */
  public static final String SOURCE_CLASS = "davit.io/source-class";

  private static final String PREFIX = "snapshot.storage.kubernetes.io/";
  private static final String SECRET = PREFIX + "deletion-secret-";

  /** The annotation that tells other tools that the back end is at work. */
  public static final String BEING_CREATED = PREFIX + "volumesnapshot-being-created";

  /** The snapshot-controller's annotation for a content whose VolumeSnapshot was deleted. */
  public static final String BEING_DELETED = PREFIX + "volumesnapshot-being-deleted";

  /** The finalizer that the snapshot-controller adds, and the driver removes. */
  public static final String FINALIZER = PREFIX + "volumesnapshotcontent-bound-protection";

  public String driver() {
    return spec().path("driver").asText("");
  }

  public Optional<String> className() {
    return Json.text(spec().path("volumeSnapshotClassName"));
  }

  public boolean hasDeletePolicy() {
    return spec().path("deletionPolicy").asText("").equals(VolumeObject.DELETE);
  }

  /** Returns its VolumeSnapshot as {@code NAMESPACE/NAME}. */
  public String snapshotKey() {
    return ref().path("namespace").asText("") + "/" + ref().path("name").asText("");
  }

  /** Returns its VolumeSnapshot's UID; empty text until the two are bound. */
  public String snapshotUid() {
    return ref().path("uid").asText("");
  }

  /** Returns the handle of the volume to take a snapshot of; empty if it is imported. */
  public Optional<String> volumeHandle() {
    return Json.text(spec().path("source").path("volumeHandle"));
  }

  /** Returns the handle that its status shows. */
  public Optional<String> reportedHandle() {
    return Json.text(json.path("status").path("snapshotHandle"));
  }

  /** Returns its snapshot's handle; empty while that is still to be taken. */
  public Optional<String> handle() {
    return statedHandle().or(() -> snapshot().map(Snapshot::handle));
  }

  public boolean isReady() {
    return json.path("status").path("readyToUse").asBoolean();
  }

  /** Returns the last error in its status. */
  public Optional<String> error() {
    return Json.text(json.path("status").path("error").path("message"));
  }

  /**
   * Returns whether it has been deleted in a way that ends its snapshot's life. A content that is
   * deleted from under its VolumeSnapshot waits for that.
   */
  public boolean isDueToGo() {
    boolean unboundImport = volumeHandle().isEmpty() && snapshotUid().isEmpty();
    return isBeingDeleted() && (unboundImport || annotation(BEING_DELETED).isPresent());
  }

  /** Returns the name under which the controller takes its snapshot on the back end. */
  public String nameOnBackEnd() {
    return "snapshot-" + uid();
  }

  /**
   * Returns the recorded snapshot, with its class's Secret. A record that is damaged or belongs to
   * another handle or driver, as on a copy of the object, reads as none.
   */
  public Optional<Snapshot> snapshot() {
    try {
      return annotation(RECORD)
          .map(SnapshotJson::fromText)
          .filter(this::fits)
          .map(this::withSecret);
    } catch (StorageException unreadable) {
      return Optional.empty();
    }
  }

  /** Returns the recorded snapshot if it was taken for this very content. */
  public Optional<Snapshot> takenSnapshot() {
    return snapshot().filter(recorded -> recorded.name().equals(nameOnBackEnd()));
  }

  /** Refuses a record that a newer release has written, so that nothing replaces it. */
  public void refuseNewerRecord() {
    try {
      annotation(RECORD).ifPresent(SnapshotJson::fromText);
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.UNSUPPORTED) {
        throw e;
      }
    }
  }

  /** Returns the snapshot class's Secret, which the snapshot-controller has put on the content. */
  public Optional<ObjectRef> secret() {
    return annotation(SECRET + "name")
        .filter(name -> !name.isEmpty())
        .map(name -> ObjectRef.of(annotation(SECRET + "namespace").orElse(""), name));
  }

  /** Returns that Secret's annotations as written, even if they are invalid. */
  public String secretName() {
    return annotation(SECRET + "namespace").orElse("") + annotation(SECRET + "name").orElse("");
  }

  /** Returns a source with that Secret in place of its provisioner's. */
  public Volume withSecret(Volume source) {
    return secret()
        .map(ref -> source.toBuilder().secretRef(SecretUse.PROVISION, ref).build())
        .orElse(source);
  }

  public Snapshot withSecret(Snapshot snapshot) {
    return snapshot.toBuilder().source(withSecret(snapshot.source())).build();
  }

  private boolean fits(Snapshot recorded) {
    return recorded.source().driver().equals(driver())
        && statedHandle()
            .map(recorded.handle()::equals)
            .orElseGet(() -> recorded.name().equals(nameOnBackEnd()));
  }

  private Optional<String> statedHandle() {
    return Json.text(spec().path("source").path("snapshotHandle")).or(this::reportedHandle);
  }

  private JsonNode ref() {
    return spec().path("volumeSnapshotRef");
  }

  private JsonNode spec() {
    return json.path("spec");
  }
}
