package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Optional;

/**
 * What a claim is to be a copy of, read from the live objects. A tenant can write the claim and the
 * source's object, so only a binding that the administrator's object confirms leads to data.
 */
final class DataSource {
  private final ReconcileContext context;
  private final SourceKind kind;
  private final ObjectNode object;

  private DataSource(ReconcileContext context, SourceKind kind, ObjectNode object) {
    this.context = context;
    this.kind = kind;
    this.object = object;
  }

  /** Returns empty for a claim that names none, and throws if the source is missing or going. */
  static Optional<DataSource> of(ReconcileContext context, ClaimObject claim) {
    return claim.dataSource().map(key -> read(context, SourceKind.of(key), key.fullName()));
  }

  private static DataSource read(ReconcileContext context, SourceKind kind, String key) {
    ObjectNode object =
        context
            .read(kind.resource, key)
            .orElseThrow(
                () ->
                    ErrorKind.NOT_FOUND.error(
                        "spec.dataSource: the %s does not exist", kind.describe(key)));
    DataSource source = new DataSource(context, kind, object);
    // With the finalizer, a copy had begun before the delete, and the source is waiting for it.
    if (Meta.isDeleting(object) && !Meta.finalizers(object).contains(kind.finalizer)) {
      throw source.refusal(ErrorKind.INVALID, "is being deleted");
    }
    return source;
  }

  /** Returns the request with this source. The runtime checks that the two fit. */
  VolumeSpec addTo(VolumeSpec request) {
    return switch (kind) {
      case CLAIM -> asClone(request, new ClaimObject(object));
      case SNAPSHOT ->
          request.toBuilder()
              .fromSnapshot(context.located(snapshotOf(new SnapshotObject(object))))
              .build();
    };
  }

  /** Holds the source's object, unless it has changed since it was checked. */
  void protect() {
    context.api().setFinalizer(kind.resource, object, kind.finalizer, true);
  }

  private VolumeSpec asClone(VolumeSpec request, ClaimObject claim) {
    VolumeObject volume =
        claim
            .volumeName()
            .filter(name -> claim.is(Phase.BOUND))
            .flatMap(context::volume)
            .orElseThrow(() -> refusal(ErrorKind.BUSY, "is not bound to a volume yet"));
    if (!volume.isReservedFor(claim) || volume.claimUid().isEmpty()) {
      throw refusal(ErrorKind.INVALID, "names a volume that is not bound to it");
    }
    requireServed(volume.driver().orElse(String.join(", ", volume.sourceFields())));
    Volume source = context.located(PersistentVolumes.readCsi(volume.json()));
    VolumeSpec.Builder clone = request.toBuilder().fromVolume(source);
    // A back end may have rounded the source up, and asking for what the source asked is enough.
    if (request.sizeBytes() >= claim.requestBytes()) {
      clone.sizeBytes(Math.max(request.sizeBytes(), source.sizeBytes()));
    }
    return clone.build();
  }

  private Snapshot snapshotOf(SnapshotObject snapshot) {
    String name = snapshot.contentName().orElseThrow(this::notReady);
    SnapshotContentObject content =
        context
            .content(name)
            .orElseThrow(() -> refusal(ErrorKind.NOT_FOUND, "has lost its VolumeSnapshotContent"));
    if (!content.snapshotKey().equals(Meta.key(object))
        || !content.snapshotUid().equals(snapshot.uid())) {
      throw refusal(
          ErrorKind.INVALID,
          "names the VolumeSnapshotContent %s, which is bound to another snapshot".formatted(name));
    }
    requireServed(content.driver());
    if (content.isBeingDeleted()) {
      throw refusal(ErrorKind.INVALID, "has a VolumeSnapshotContent that is being deleted");
    }
    content.refuseNewerRecord();
    return content
        .snapshot()
        .filter(recorded -> snapshot.isReady() && content.isReady())
        .map(recorded -> recorded.toBuilder().name(Meta.key(object)).build())
        .orElseThrow(this::notReady);
  }

  private void requireServed(String driver) {
    if (!context.serves(driver)) {
      throw refusal(
          ErrorKind.UNSUPPORTED, "belongs to the driver " + driver + ", which is not Davit's");
    }
  }

  private StorageException notReady() {
    return refusal(ErrorKind.BUSY, "is not ready yet");
  }

  private StorageException refusal(ErrorKind error, String why) {
    return error.error("spec.dataSource: the %s %s", kind.describe(Meta.key(object)), why);
  }
}
