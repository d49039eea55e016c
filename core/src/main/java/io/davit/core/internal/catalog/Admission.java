package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Secret;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.internal.calls.VolumeSources;
import io.davit.core.internal.manifests.Manifest;
import io.davit.core.internal.manifests.Problems;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClaimRefusals;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Stores input, all of it or none, under the rules on what may change in a stored object. */
final class Admission {
  /** What storing an object did. */
  enum Change {
    CREATED,
    CONFIGURED,
    UNCHANGED
  }

  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final Map<Key, Set<String>> secretParameters = new HashMap<>();

  Admission(CatalogVolumes volumes) {
    this.volumes = volumes;
    catalog = volumes.catalog();
  }

  Map<Key, Change> store(List<Manifest> input) {
    for (Manifest manifest : input) {
      if (manifest.key().kind() == Kind.CLASS) {
        secretParameters.put(
            manifest.key(),
            InputChecks.secretParameters(new ClassObject(manifest.json()), volumes.runtime()));
      }
    }
    return catalog.transaction(
        () -> {
          Problems problems = new Problems();
          Map<Key, Change> changes = new LinkedHashMap<>();
          for (Manifest manifest : input) {
            problems.check(
                manifest.place(),
                () ->
                    changes.put(manifest.key(), store(manifest.key(), manifest.json().deepCopy())));
          }
          problems.throwIfAny();
          return changes;
        });
  }

  private Change store(Key key, ObjectNode object) {
    ObjectNode old = catalog.find(key).orElse(null);
    if (old == null) {
      Statuses.created(object);
    } else if (old.path("metadata").has("deletionTimestamp")) {
      throw ErrorKind.BUSY.error(
          "it is being deleted; finish that first with: davit delete %s", key);
    } else {
      keepIdentity(old, object);
    }
    ObjectNode oldHidden = old == null ? Json.object() : catalog.hidden(key);
    ObjectNode hidden = Json.object();
    switch (key.kind()) {
      case SECRET -> hidden = CatalogStore.hideData(object);
      case CLASS -> hidden = hideKeys(key, object, oldHidden);
      case VOLUME -> admitVolume(object, old);
      case CLAIM -> admitClaim(object, old);
      case SNAPSHOT -> admitSnapshot(object, old);
      case ENDPOINTS, SNAPSHOT_CLASS -> {}
    }
    if (old != null && old.equals(object) && oldHidden.equals(hidden)) {
      return Change.UNCHANGED;
    }
    if (key.kind() == Kind.VOLUME) {
      catalog.putVolume(object);
      if (old != null) {
        catalog.snapshots().copyOverrides(new VolumeObject(object));
      }
    } else {
      catalog.put(key, object, hidden);
    }
    return old == null ? Change.CREATED : Change.CONFIGURED;
  }

  static void keepIdentity(JsonNode old, ObjectNode object) {
    for (String field : List.of("uid", "creationTimestamp")) {
      object.withObjectProperty("metadata").set(field, old.path("metadata").path(field));
    }
    if (old.has("status")) {
      object.set("status", old.path("status").deepCopy());
    }
  }

  /** A masked key, as {@code get} prints it, stands for the one that is stored. */
  private ObjectNode hideKeys(Key key, ObjectNode storageClass, JsonNode oldHidden) {
    ObjectNode hidden = Json.object();
    for (String name : secretParameters.getOrDefault(key, Set.of())) {
      String value = storageClass.path("parameters").path(name).asText();
      if (value.equals(Secret.MASK) && !oldHidden.has(name)) {
        throw ErrorKind.INVALID.error(
            "parameters.%s: %s is not the key; write the real one", name, Secret.MASK);
      }
      hidden.put(name, value.equals(Secret.MASK) ? oldHidden.path(name).asText() : value);
      storageClass.withObjectProperty("parameters").put(name, Secret.MASK);
    }
    return hidden;
  }

  private void admitClaim(ObjectNode object, @Nullable ObjectNode old) {
    if (old == null) {
      Statuses.setPhase(object, Phase.PENDING);
      return;
    }
    ClaimObject claim = new ClaimObject(object);
    ClaimObject stored = new ClaimObject(old);
    ObjectNode spec = object.withObjectProperty("spec");
    if (claim.takesDefaultClass()
        && !stored.takesDefaultClass()
        && (claim.volumeName().isEmpty() || stored.is(Phase.BOUND))) {
      spec.put("storageClassName", stored.className());
    }
    if (!stored.is(Phase.BOUND)) {
      return;
    }
    if (claim.volumeName().stream().allMatch(MoveMark.formerVolumes(stored)::contains)) {
      spec.set("volumeName", stored.spec().path("volumeName"));
    }
    keepSource(stored, claim, spec);
    SourceMark.keep(stored, object);
    MoveMark.keep(stored, object);
    unchanged("spec.storageClassName", stored, claim, ClaimObject::className);
    unchanged("spec.accessModes", stored, claim, ClaimObject::accessModes);
    for (String field :
        List.of("volumeName", "volumeMode", "selector", "volumeAttributesClassName")) {
      unchanged("spec." + field, stored, claim, each -> each.spec().path(field));
    }
    try {
      new CatalogResizer(volumes).check(stored, claim.requestBytes());
    } catch (StorageException refusal) {
      throw refusal.in("spec.resources.requests.storage");
    }
    if (claim.requestBytes() > new ClaimBinder(volumes).volumeOf(stored).capacityBytes()) {
      // The request follows once the volume has grown, so a size that is refused leaves no trace.
      Statuses.setRequest(object, stored.requestBytes());
    }
  }

  private void admitSnapshot(ObjectNode object, @Nullable ObjectNode old) {
    SnapshotObject snapshot = new SnapshotObject(object);
    if (old == null) {
      Statuses.setNotTaken(object);
    } else if (catalog.snapshots().find(snapshot.ref()).isPresent()) {
      SnapshotObject stored = new SnapshotObject(old);
      if (!snapshot.source().equals(stored.source())
          || !snapshot.className().or(stored::className).equals(stored.className())) {
        throw ErrorKind.INVALID.error(
            "spec: a snapshot's source and class cannot change; give the new one another name");
      }
      object.set("spec", old.path("spec"));
    }
  }

  /** A bound claim keeps its source if the input names none, and can never be given another. */
  private static void keepSource(ClaimObject stored, ClaimObject claim, ObjectNode spec) {
    if (claim.hasDataSource() && !claim.dataSource().equals(stored.dataSource())) {
      throw ErrorKind.INVALID.error(
          "spec.dataSource: the claim has its volume, which is no copy of %s; give the new claim another name",
          claim.dataSource().orElseThrow());
    }
    if (!claim.hasDataSource()) {
      spec.setAll(stored.spec().<ObjectNode>deepCopy().retain("dataSource", "dataSourceRef"));
    }
  }

  private void admitVolume(ObjectNode object, @Nullable ObjectNode old) {
    VolumeObject volume = new VolumeObject(object);
    VolumeObject stored = old == null ? null : new VolumeObject(old);
    if (stored == null && catalog.intents.find(volume.name()).isPresent()) {
      throw ErrorKind.ALREADY_EXISTS.error("a volume of this name is being provisioned");
    }
    refuseTwin(volume);
    // A volume that a move keeps is still its claim's.
    boolean bound =
        stored != null
            && (stored.is(Phase.BOUND) || catalog.moves.keeping(volume.name()).isPresent());
    admitClaimRef(object, stored, bound);
    if (stored == null) {
      return;
    }
    boolean owned = catalog.owns(volume.name());
    if (owned || bound) {
      unchanged("spec.volumeMode", stored, volume, VolumeObject::volumeMode);
      String source = stored.sourceFields().get(0);
      // Compared as text, since a number that was stored may come back as another type.
      unchanged(
          "spec." + source,
          stored,
          volume,
          each -> Json.parse(Json.write(Json.object().set(source, each.spec().path(source)))));
    }
    if (owned) {
      if (volume.capacityBytes() != stored.capacityBytes()) {
        throw ErrorKind.INVALID.error(
            "spec.capacity.storage: the volume has %s, and only davit expand changes that",
            Sizes.format(stored.capacityBytes()));
      }
      ObjectNode annotations =
          object.withObjectProperty("metadata").withObjectProperty("annotations");
      stored
          .annotations()
          .forEach(
              (name, value) -> {
                if (!name.startsWith(Volume.OVERRIDE_PREFIX)) {
                  annotations.putIfAbsent(name, object.textNode(value));
                }
              });
    } else if (stored.is(Phase.BOUND) && volume.capacityBytes() != stored.capacityBytes()) {
      if (volume.capacityBytes() < stored.capacityBytes()) {
        throw ClaimRefusals.shrink(stored.capacityBytes(), volume.capacityBytes())
            .in("spec.capacity.storage");
      }
      stored
          .claim()
          .ifPresent(
              ref ->
                  catalog.editClaim(
                      ref, claim -> Statuses.setCapacity(claim, volume.capacityBytes())));
    }
  }

  /**
   * Two hand-written volumes may share a source. But an owned one could be deleted from under its
   * twin, and two that differ in their source would be taken for each other when they are mounted.
   */
  private void refuseTwin(VolumeObject volume) {
    for (VolumeObject twin : volumes.search().twinsOf(volume)) {
      if (catalog.owns(twin.name())) {
        throw ErrorKind.INVALID.error(
            "spec.csi.volumeHandle: this is the handle of volume %s, which was provisioned here",
            twin.name());
      }
      if (!catalog.owns(volume.name())
          && VolumeSources.difference(volumes.read(volume), volumes.read(twin)).isPresent()) {
        throw ErrorKind.INVALID.error(
            "spec.csi.volumeHandle: volume %s has the handle \"%s\" too, with another source; give each volume a handle of its own",
            twin.name(), volume.handle());
      }
    }
  }

  /**
   * Sets {@code claimRef}. A new reference loses its UID, which can only come from another catalog
   * or a cluster, and so reserves the volume by the claim's name alone.
   */
  private static void admitClaimRef(
      ObjectNode object, @Nullable VolumeObject stored, boolean bound) {
    VolumeObject volume = new VolumeObject(object);
    ObjectNode spec = object.withObjectProperty("spec");
    if (stored != null) {
      if (bound && spec.has("claimRef")) {
        unchanged("spec.claimRef", stored, volume, VolumeObject::claim);
      }
      boolean restated = volume.claim().equals(stored.claim()) && !volume.claimUid().isEmpty();
      if (bound || restated || !spec.has("claimRef")) {
        spec.remove("claimRef");
        stored.claim().ifPresent(ref -> PersistentVolumes.setClaim(object, ref, stored.claimUid()));
        return;
      }
    }
    Optional<ObjectRef> claim = volume.claim();
    spec.remove("claimRef");
    claim.ifPresent(ref -> PersistentVolumes.setClaim(object, ref, ""));
    Statuses.setPhase(object, Phase.AVAILABLE);
  }

  private static <T> void unchanged(String field, T stored, T given, Function<T, Object> value) {
    if (!value.apply(stored).equals(value.apply(given))) {
      throw ErrorKind.INVALID.error(
          "%s: this cannot change while it is bound or owned; delete the object first, or give the new one another name",
          field);
    }
  }
}
