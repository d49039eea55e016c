package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The claim that has the new volume made, and the one that holds the old one behind the gate. */
record TemporaryClaims(MoveScene scene) {
  /** Returns the claim for the new volume, with what its class's Secret names may refer to. */
  static ObjectNode targetFor(MoveEntry entry, ClaimObject claim, ClassObject storageClass) {
    MoveEntry.Target target = entry.target();
    ObjectNode object =
        begin(entry, entry.targetClaimName(), claim, Sizes.format(target.sizeBytes()));
    ObjectNode spec = object.withObjectProperty("spec").put("storageClassName", target.className());
    sourceOf(entry).ifPresent(source -> ClaimObject.setDataSource(object, source));
    // Kubelet mounts a volume in its first mode, and the copy has to write.
    spec.set(
        "accessModes",
        Json.array(
            Stream.concat(
                    isReadOnly(target) ? Stream.of(AccessMode.READ_WRITE_ONCE) : Stream.empty(),
                    target.accessModes().stream()
                        .sorted(Comparator.comparing(mode -> mode != AccessMode.READ_WRITE_MANY)))
                .toList()));
    claim
        .annotations()
        .forEach(
            (key, value) -> {
              String token = "${pvc.annotations['" + key + "']}";
              if (storageClass.parameters().values().stream().anyMatch(v -> v.contains(token))) {
                MoveMarks.annotations(object).put(key, value);
              }
            });
    // A class that waits for a consumer gets its node from the scheduler, by the copy's pod.
    entry
        .toNode()
        .filter(unused -> !storageClass.waitsForConsumer())
        .ifPresent(node -> MoveMarks.annotations(object).put(ClaimObject.SELECTED_NODE, node));
    return object;
  }

  private static Optional<Key> sourceOf(MoveEntry entry) {
    return entry
        .snapshot()
        .map(name -> Key.snapshot(ObjectRef.of(entry.claim().namespace(), name)));
  }

  private boolean hasItsSource(ClaimObject claim) {
    return claim.populatorKind().isEmpty() && claim.dataSource().equals(sourceOf(scene.entry));
  }

  static boolean isReadOnly(MoveEntry.Target target) {
    return target.accessModes().equals(Set.of(AccessMode.READ_ONLY_MANY));
  }

  /**
   * Returns the holder, which admission has accepted in a dry run. Kubernetes binds it whatever its
   * class and size, so it takes as little of a quota as a LimitRange allows.
   */
  static ObjectNode holderFor(MoveApi api, MoveEntry entry, ClaimObject claim) {
    ObjectNode holder = begin(entry, entry.holderName(), claim, "1Mi");
    holder
        .withObjectProperty("spec")
        .put("storageClassName", "")
        .put("volumeName", entry.volumeName())
        .set("accessModes", claim.spec().path("accessModes"));
    try {
      api.rehearse(ApiResource.CLAIM, holder);
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED) {
        throw e;
      }
      holder.withObject("/spec/resources/requests").put("storage", claim.request());
      api.rehearse(ApiResource.CLAIM, holder);
    }
    return holder;
  }

  private static ObjectNode begin(MoveEntry entry, String name, ClaimObject claim, String size) {
    ObjectNode object = MoveScene.owned(entry, ApiResource.CLAIM, name);
    object.withObjectProperty("spec").put("volumeMode", claim.volumeMode().toString());
    object.withObject("/spec/resources/requests").put("storage", size);
    return object;
  }

  Optional<ObjectNode> target() {
    return recorded(scene.entry.targetClaimName());
  }

  Optional<ObjectNode> holder() {
    return recorded(scene.entry.holderName());
  }

  /** Makes sure of the target's claim. One that was deleted has taken the copy with it. */
  Optional<NextStep> ensureTarget() {
    MoveEntry entry = scene.entry;
    String className = entry.target().className();
    if (!entry.uidOfClaim(entry.targetClaimName()).isEmpty()) {
      return target().isPresent() ? Optional.empty() : deleted(entry.targetClaimName());
    }
    return scene
        .api
        .find(ApiResource.CLASS, "", className)
        .flatMap(
            found ->
                ensure(
                    entry.targetClaimName(),
                    () -> targetFor(entry, user(), new ClassObject(found)),
                    claim -> claim.className().equals(className) && hasItsSource(claim)))
        .or(() -> NextStep.fail(ErrorKind.NOT_FOUND.error("class %s has gone", className)));
  }

  /** Makes sure of the holder, which can be made anew until it has the volume. */
  Optional<NextStep> ensureHolder() {
    MoveEntry entry = scene.entry;
    if (holder().isPresent()) {
      return Optional.empty();
    }
    return ensure(
        entry.holderName(),
        () -> holderFor(scene.api, entry, user()),
        claim -> claim.volumeName().equals(Optional.of(entry.volumeName())));
  }

  static Optional<NextStep> deleted(String name) {
    return NextStep.fail(
        ErrorKind.NOT_FOUND.error("someone has deleted the move's claim %s", name));
  }

  /** Deletes both. With the claim gone, Kubernetes does that, and the controller may not. */
  Optional<NextStep> remove() {
    if (scene.claim.isPresent()) {
      for (ObjectNode claim : existing()) {
        if (!Meta.isDeleting(claim)) {
          scene.api.delete(ApiResource.CLAIM, claim);
          return NextStep.AGAIN;
        }
      }
    }
    return Optional.empty();
  }

  Optional<NextStep> awaitNone() {
    return existing().stream()
        .findFirst()
        .flatMap(
            claim ->
                NextStep.waitFor(
                    NextStep.Awaited.CLUSTER, "claim " + Meta.key(claim) + " to go", ""));
  }

  /** The label alone will not do, since a copy of one of them has it too. */
  private List<ObjectNode> existing() {
    Set<String> names = Set.of(scene.entry.targetClaimName(), scene.entry.holderName());
    return scene.listOwned(ApiResource.CLAIM).stream()
        .filter(claim -> names.contains(Meta.name(claim)))
        .toList();
  }

  /** A run may have died before it could record a claim, so one that is as it should be counts. */
  private Optional<NextStep> ensure(
      String name, Supplier<ObjectNode> wanted, Predicate<ClaimObject> isRight) {
    ObjectNode claim =
        find(name).orElseGet(() -> scene.api.create(ApiResource.CLAIM, wanted.get()));
    if (Meta.isDeleting(claim)) {
      return deleted(name);
    }
    if (!Meta.label(claim, WellKnownNames.MOVE).equals(Optional.of(scene.entry.id()))
        || !isRight.test(new ClaimObject(claim))) {
      return NextStep.fail(
          ErrorKind.ALREADY_EXISTS.error("someone else has made a claim %s", Meta.key(claim)));
    }
    return scene.save(scene.entry.withClaim(name, Meta.uid(claim)));
  }

  private Optional<ObjectNode> recorded(String name) {
    return find(name)
        .filter(claim -> Meta.uid(claim).equals(scene.entry.uidOfClaim(name)))
        .filter(claim -> !Meta.isDeleting(claim));
  }

  private Optional<ObjectNode> find(String name) {
    return scene.api.find(ApiResource.CLAIM, scene.namespace, name);
  }

  private ClaimObject user() {
    return new ClaimObject(scene.claim.orElseThrow());
  }
}
