package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Has the plugin work out the form that an in-tree volume takes as one of Davit's. */
final class Adoption {
  private final Davit runtime;
  private final RemovedDriver removed;
  private final Survey survey;

  Adoption(Davit runtime, RemovedDriver removed, Survey survey) {
    this.runtime = runtime;
    this.removed = removed;
    this.survey = survey;
  }

  /**
   * Returns a copy of a volume with a CSI source, or fails with the reason why there can be none.
   *
   * @param dryRun whether to skip copying a key that is written in its class to a Secret
   */
  ObjectNode migrated(ObjectNode original, boolean dryRun, Consumer<String> notes) {
    VolumeObject view = new VolumeObject(original);
    boolean provisioned = mayOwn(view, notes);
    Volume source = PersistentVolumes.read(original, runtime);
    if (source.readOnly()) {
      notes.accept(
          "its source says readOnly, which Kubernetes ignored; as before, only a pod's readOnly"
              + " counts");
    }
    if (view.claim().isEmpty()
        && !original.at("/spec/" + removed.field()).has("endpointsNamespace")) {
      notes.accept("it has no claim, so what it refers to is looked for in the namespace default");
    }
    Optional<VolumeSpec> origin = provisioned ? origin(view, source, notes) : Optional.empty();
    Volume volume = adopt(source.toBuilder().readOnly(false).build(), origin, dryRun, notes);

    ObjectNode migrated = original.deepCopy();
    PersistentVolumes.setSource(migrated, volume);
    ObjectNode annotations = SwapMarks.annotations(migrated);
    annotations.remove(List.of(ExportedObjects.LAST_APPLIED, WellKnownNames.OWNER));
    annotations.put(SwapMarks.MIGRATED_FROM, removed.provisioner());
    // The API server refuses this annotation beside a CSI source.
    if (annotations.remove(PersistentVolumes.MOUNT_OPTIONS_ANNOTATION) != null) {
      migrated.withObjectProperty("spec").set("mountOptions", Json.array(volume.mountOptions()));
    }
    if (provisioned) {
      WellKnownNames.own(migrated, volume.driver(), runtime.installationId());
    } else if (view.provisionedBy().equals(Optional.of(removed.provisioner()))) {
      annotations.remove(VolumeObject.PROVISIONED_BY);
    }
    return migrated;
  }

  /** Returns a source that is written in a pod as a volume that stands alone. */
  Volume inline(JsonNode source, String volumeName, String namespace) {
    Volume volume =
        runtime.readSource(removed.field(), Json.plainMap(source), volumeName, namespace);
    return adopt(volume, Optional.empty(), true, note -> {});
  }

  /** Fails if something that an in-tree volume refers to, such as its Endpoints, has gone. */
  void checkReferences(ObjectNode inTree) {
    runtime
        .withNotices(note -> {})
        .adopt(PersistentVolumes.read(inTree, runtime), Optional.empty(), true);
  }

  private boolean mayOwn(VolumeObject volume, Consumer<String> notes) {
    List<VolumeObject> twins = survey.twinsOf(volume.json());
    if (removed.provisioned(volume) && twins.stream().noneMatch(removed::provisioned)) {
      twins.forEach(
          twin -> notes.accept("deleting its data would also hit the volume " + twin.name()));
      return true;
    }
    String origin =
        volume
            .provisionedBy()
            .map(
                maker ->
                    maker.equals(removed.provisioner())
                        ? "it is, or may be, a copy of a provisioned volume"
                        : maker + " made it and may not understand its new form")
            .orElse("it was made by hand");
    notes.accept(origin + "; Davit will never delete its data");
    return false;
  }

  private Volume adopt(
      Volume source, Optional<VolumeSpec> origin, boolean dryRun, Consumer<String> notes) {
    Volume volume = runtime.withNotices(notes).adopt(source, origin, dryRun);
    runtime.validate(volume);
    return volume;
  }

  private Optional<VolumeSpec> origin(VolumeObject view, Volume source, Consumer<String> notes) {
    ClassObject storageClass = survey.classes.get(view.className());
    if (storageClass == null) {
      notes.accept(
          "its class \"" + view.className() + "\" has gone, so Kubernetes will not let it grow");
      return Optional.empty();
    }
    String driver = runtime.plugin(removed.provisioner()).info().driverName();
    if (!Set.of(removed.provisioner(), driver).contains(storageClass.provisioner())) {
      notes.accept("its class " + storageClass.name() + " now belongs to another provisioner");
      return Optional.empty();
    }
    try {
      runtime.validate(storageClass.provisioner(), storageClass.parameters());
    } catch (StorageException e) {
      notes.accept("its class " + storageClass.name() + " cannot be used: " + Reasons.of(e));
      return Optional.empty();
    }
    VolumeSpec.Builder spec =
        storageClass
            .specBuilder(view.name())
            .sizeBytes(source.sizeBytes())
            .accessModes(source.accessModes())
            .mountOptions(source.mountOptions());
    view.claim().ifPresent(spec::claim);
    Optional.of(view.claimUid()).filter(uid -> !uid.isEmpty()).ifPresent(spec::claimUid);
    view.groupId().ifPresent(spec::groupId);
    return Optional.of(spec.build());
  }
}
