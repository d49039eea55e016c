package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.PluginInfo;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.internal.Spelling;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.moving.Losses;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.objects.VolumeSpecs;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;

/** The class to which a claim's data is copied as files or blocks. */
record Destination(CatalogVolumes volumes, ClassObject storageClass) {
  /** Fails if the class is unknown, or makes no volumes. */
  static Destination of(CatalogVolumes volumes, String className) {
    Catalog catalog = volumes.catalog();
    ClassObject found =
        catalog
            .storageClass(className)
            .orElseThrow(
                () ->
                    ErrorKind.INVALID.error(
                        "%s",
                        Spelling.unknown(
                            "class",
                            className,
                            catalog.classes().stream().map(ClassObject::name).toList())));
    if (!found.provisions()) {
      throw ErrorKind.INVALID.error("class %s has no provisioner", className);
    }
    return new Destination(volumes, found);
  }

  PluginInfo plugin() {
    return volumes.runtime().plugin(storageClass.provisioner()).info();
  }

  Losses losses(ClaimObject claim, Volume source) {
    Set<AccessMode> lacking = new TreeSet<>(claim.accessModes());
    lacking.removeAll(modesFor(claim));
    return source.volumeMode() == VolumeMode.BLOCK
        ? new Losses(Set.of(), Set.of(), lacking)
        : new Losses(
            volumes.runtime().plugin(source.driver()).info().cannotKeep(),
            plugin().cannotKeep(),
            lacking);
  }

  /** Returns a checked request for an empty volume that serves the claim. */
  VolumeSpec request(ClaimObject claim, String name, long sizeBytes) {
    ObjectNode plain = claim.withoutDataSource().json().deepCopy();
    plain.withObjectProperty("spec").remove(List.of("selector", "volumeAttributesClassName"));
    VolumeSpec request =
        VolumeSpecs.read(
                VolumeSpecs.write(new ClaimObject(plain).toSpec(storageClass)).put("name", name))
            .toBuilder()
            .sizeBytes(sizeBytes)
            .accessModes(modesFor(claim))
            .build();
    volumes.runtime().validate(request);
    return request;
  }

  /** Returns the policy of a volume that replaces this one. A Retain that was set by hand stays. */
  String policyAfter(VolumeObject old) {
    boolean byHand =
        ClassObject.isRetainByHand(
            old.reclaimPolicy(), volumes.catalog().storageClass(old.className()));
    return byHand ? VolumeObject.RETAIN : storageClass.reclaimPolicy();
  }

  /** Gives a volume that has no group id that of its source, whose files it holds. */
  static void inheritGroup(OptionalInt group, ObjectNode volume) {
    group.ifPresent(
        id ->
            volume
                .withObjectProperty("metadata")
                .withObjectProperty("annotations")
                .putIfAbsent(Volume.GROUP_ID_ANNOTATION, volume.textNode(Integer.toString(id))));
  }

  /** Returns those of a claim's modes that are on offer, or else one that is. */
  Set<AccessMode> modesFor(ClaimObject claim) {
    Set<AccessMode> offered = new TreeSet<>(plugin().accessModes());
    Set<AccessMode> kept = new TreeSet<>(claim.accessModes());
    kept.retainAll(offered);
    return kept.isEmpty() ? Set.of(ClaimCreation.preferredOf(offered)) : kept;
  }
}
