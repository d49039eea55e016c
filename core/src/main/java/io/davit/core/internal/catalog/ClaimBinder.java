package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.MountOptions;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Explanation;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Gives a Pending claim a volume: one that exists, or else a new one. */
public final class ClaimBinder {
  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final Set<String> newUids = ConcurrentHashMap.newKeySet();
  private final Set<String> classesWithoutGroupIds = ConcurrentHashMap.newKeySet();
  private final ClassAnswers answers = new ClassAnswers();
  private final SharedCommits commits;

  public ClaimBinder(CatalogVolumes volumes) {
    this.volumes = volumes;
    catalog = volumes.catalog();
    commits = new SharedCommits(catalog);
  }

  /** Writes the default class into a claim that names none. */
  static ClaimObject withDefaultClass(ObjectNode object, Collection<ClassObject> classes) {
    ClaimObject claim = new ClaimObject(object);
    if (claim.takesDefaultClass()) {
      ClassObject.defaultOf(classes)
          .ifPresent(
              chosen -> object.withObjectProperty("spec").put("storageClassName", chosen.name()));
    }
    return claim;
  }

  /** Returns a claim that can be used, or fails with why it cannot. */
  public ClaimObject bound(ObjectRef ref) {
    ClaimObject claim = live(ref);
    if (!claim.is(Phase.BOUND)) {
      throw ErrorKind.NOT_FOUND.error(
          "%s is Pending%s",
          Key.claim(ref),
          Statuses.lastFailure(claim).map(why -> ": " + why).orElse("; apply it again"));
    }
    return claim;
  }

  /** Returns a claim's volume, limited to the modes that the claim asks for. */
  public Volume volume(ClaimObject claim) {
    Volume.Builder volume = volumes.read(volumeOf(claim)).toBuilder();
    Set<AccessMode> modes = claim.accessModes();
    if (MoveMark.hasMoved(claim)) {
      modes.retainAll(volumeOf(claim).accessModes());
    }
    if (!modes.isEmpty()) {
      volume.accessModes(modes);
    }
    if (claim.accessModes().equals(Set.of(AccessMode.READ_ONLY_MANY))) {
      volume.readOnly(true);
    }
    return volume.build();
  }

  /** Mounts a claim's volume, which cannot be deleted meanwhile. */
  public void mount(Volumes view, ObjectRef ref, Path target, MountOptions options) {
    volumes.whileLocked(
        Key.claim(ref),
        () -> {
          ClaimObject claim = bound(ref);
          ClaimRestore.refuseUse(volumes, claim);
          Volume volume = volume(claim);
          MountOptions wanted = options.withReadOnly(options.readOnly() || volume.readOnly());
          MountFailures.record(catalog, claim, () -> view.mount(volume, target, wanted));
        });
  }

  VolumeObject volumeOf(ClaimObject claim) {
    String name = claim.volumeName().orElseThrow();
    return catalog.volume(name).orElseThrow(() -> CatalogVolumes.missing(Key.volume(name)));
  }

  ClaimObject live(ObjectRef ref) {
    ClaimObject claim =
        catalog.claim(ref).orElseThrow(() -> CatalogVolumes.missing(Key.claim(ref)));
    if (claim.isBeingDeleted()) {
      throw ErrorKind.BUSY.error(
          "%s is being deleted; if that was cut short, delete it again", Key.claim(ref));
    }
    return claim;
  }

  /** Notes a claim that this command has created, and that so cannot have had a volume before. */
  void noteCreated(ObjectRef ref) {
    catalog.claim(ref).ifPresent(claim -> newUids.add(claim.uid()));
  }

  /** Binds each claim that an existing volume fits, in this order. */
  void match(List<ObjectRef> claims) {
    catalog.atomically(
        () -> {
          List<ClassObject> classes = catalog.classes();
          boolean anyVolume = catalog.hasVolumes();
          for (ObjectRef ref : claims) {
            catalog.find(Key.claim(ref)).ifPresent(object -> match(object, classes, anyVolume));
          }
        });
  }

  private void match(ObjectNode object, List<ClassObject> classes, boolean anyVolume) {
    ClaimObject claim = new ClaimObject(object);
    if (!claim.is(Phase.PENDING) || claim.isBeingDeleted()) {
      return;
    }
    if (claim.takesDefaultClass() && !withDefaultClass(object, classes).takesDefaultClass()) {
      catalog.putClaim(object);
    }
    // A claim with an intent is not matched: another process may be making its volume now.
    if (anyVolume && catalog.intents.find(claim.provisionedName()).isEmpty()) {
      volumes
          .existingFor(claim)
          .ifPresent(volume -> catalog.editVolume(volume.name(), stored -> bind(claim, stored)));
    }
  }

  /**
   * Reserves a claim's group id ahead of its provisioning, so that ids follow the input's order.
   */
  void reserveGroupId(ClaimObject claim) {
    if (claim.hasDataSource()) {
      // Its source may yet grow in this run, which would make the intent stale.
      return;
    }
    try {
      if (!classesWithoutGroupIds.contains(claim.className())) {
        VolumeSpec wanted = request(volumes.runtime(), claim, classOf(claim));
        if (!provisioner(volumes.runtime()).reserveGroupId(wanted, purpose(claim, wanted))) {
          classesWithoutGroupIds.add(claim.className());
        }
      }
    } catch (StorageException e) {
      // Ignored: if the error persists, provisioning hits it too and reports it.
    }
  }

  /** Binds a claim, or fails with why it stays Pending, which is also recorded on it. */
  void settle(Volumes view, ObjectRef ref, Consumer<String> notices) {
    volumes.whileLocked(
        Key.claim(ref),
        () -> {
          try {
            ClaimObject found = live(ref);
            ClaimObject claim = retireStaleIntent(view, found, notices) ? live(ref) : found;
            if (claim.is(Phase.PENDING)) {
              Optional<ClassObject> storageClass = classOf(claim);
              VolumeSpec wanted = request(view, claim, storageClass);
              if (wanted.sourceVolume().isPresent()
                  && catalog.intents.find(wanted.name()).isEmpty()) {
                new Transfers(volumes, notices)
                    .admitUserOf(bound(claim.dataSource().orElseThrow().ref()));
              }
              String policy =
                  storageClass.map(ClassObject::reclaimPolicy).orElse(VolumeObject.RETAIN);
              provisioner(view).provision(wanted, policy, purpose(claim, wanted));
              noteReleased(claim, notices);
            }
          } catch (StorageException failure) {
            recordFailure(ref, failure);
            throw failure;
          }
        });
  }

  /** Whoever applies a deleted claim again may expect its data back. */
  private void noteReleased(ClaimObject claim, Consumer<String> notices) {
    for (VolumeObject earlier : catalog.volumesOf(claim.ref())) {
      if (earlier.is(Phase.RELEASED) && !earlier.isBeingDeleted()) {
        notices.accept(
            "it has a new volume. The data of an earlier claim of this name is in the Released volume %s; to use that, see \"Recover a Released volume\" in docs/operations.md"
                .formatted(earlier.name()));
      }
    }
  }

  private void recordFailure(ObjectRef ref, StorageException failure) {
    try {
      catalog.editClaim(
          ref,
          claim -> {
            if (new ClaimObject(claim).is(Phase.PENDING)) {
              Statuses.setPending(claim, failure.getMessage());
            }
          });
    } catch (StorageException also) {
      failure.addSuppressed(also);
    }
  }

  /**
   * Abandons an intent that no longer gives what the claim wants. That may not end it at once: its
   * server may be unreachable, at the very address that has now been corrected. The claim then gets
   * a new UID, and so a new volume name that nothing of the old try can be mistaken for.
   *
   * @return whether the claim may have changed
   */
  private boolean retireStaleIntent(Volumes view, ClaimObject claim, Consumer<String> notices) {
    CatalogProvisioner provisioner = provisioner(view);
    String name = claim.provisionedName();
    Optional<CatalogIntent> intent = provisioner.find(name);
    if (!claim.is(Phase.PENDING) || intent.isEmpty()) {
      return false;
    }
    if (volumes.existingFor(claim).isEmpty()
        && intent.get().canBecome(request(view, claim, classOf(claim)))) {
      return false;
    }
    provisioner
        .abandon(name)
        .flatMap(cleanUp -> CatalogProvisioner.leftover(name, cleanUp))
        .ifPresent(
            leftover -> {
              notices.accept(leftover);
              catalog.editClaim(claim.ref(), Statuses::newUid);
            });
    match(List.of(claim.ref()));
    return true;
  }

  private CatalogProvisioner provisioner(Volumes view) {
    return new CatalogProvisioner(volumes, view, commits, answers);
  }

  private Optional<ClassObject> classOf(ClaimObject claim) {
    return catalog.storageClass(claim.className());
  }

  private VolumeSpec request(Volumes view, ClaimObject claim, Optional<ClassObject> storageClass) {
    VolumeSpec empty =
        answers.withoutInlineSecrets(
            view, Explanation.request(claim.withoutDataSource(), storageClass));
    return claim
        .dataSource()
        .map(source -> new CopySources(volumes).withSource(empty, source))
        .orElse(empty);
  }

  private CatalogProvisioner.Purpose purpose(ClaimObject claim, VolumeSpec wanted) {
    return new CatalogProvisioner.Purpose() {
      @Override
      public void confirm() {
        ClaimObject now = live(claim.ref());
        if (!now.uid().equals(claim.uid()) || !now.is(Phase.PENDING)) {
          throw ErrorKind.BUSY.error(
              "%s was changed by another command; run this one again", Key.claim(claim.ref()));
        }
      }

      @Override
      public boolean hasNewName() {
        return newUids.contains(claim.uid());
      }

      @Override
      public void complete(ObjectNode volume) {
        bind(claim, volume);
        if (claim.hasDataSource()) {
          catalog.editClaim(claim.ref(), bound -> SourceMark.set(bound, wanted));
        }
      }
    };
  }

  /** Stores the claim as it was when the volume was chosen, so that the two always agree. */
  private void bind(ClaimObject claim, ObjectNode volume) {
    PersistentVolumes.setClaim(volume, claim.ref(), claim.uid());
    Statuses.setPhase(volume, Phase.BOUND);
    ObjectNode bound = claim.json().deepCopy();
    Statuses.setBound(bound, new VolumeObject(volume));
    catalog.putClaim(bound);
  }
}
