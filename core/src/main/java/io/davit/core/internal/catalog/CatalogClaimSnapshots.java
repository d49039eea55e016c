package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Volumes;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimSnapshots;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.InputException;
import io.davit.core.claims.SnapshotInfo;
import io.davit.core.internal.manifests.Manifest;
import io.davit.core.internal.manifests.ManifestReader;
import io.davit.core.internal.objects.ClaimRefusals;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.SnapshotNames;
import io.davit.core.internal.objects.SnapshotObject;
import java.util.List;
import java.util.Optional;

/**
 * The snapshots of a catalog's claims.
 *
 * @param className the snapshot class of those that it takes; empty for the default one
 */
public record CatalogClaimSnapshots(
    CatalogVolumes volumes, ClaimsListener listener, Optional<String> className)
    implements ClaimSnapshots {
  public CatalogClaimSnapshots(CatalogVolumes volumes, ClaimsListener listener) {
    this(volumes, listener, Optional.empty());
  }

  @Override
  public ClaimSnapshots withClass(String name) {
    return new CatalogClaimSnapshots(volumes, listener, Optional.of(name));
  }

  @Override
  public SnapshotInfo take(ObjectRef claim) {
    return takeNamed(claim, defaultName(claim));
  }

  @Override
  public SnapshotInfo take(ObjectRef claim, String name) {
    return takeNamed(claim, name);
  }

  @Override
  public Snapshot snapshot(ObjectRef snapshot) {
    return new CopySources(volumes).ready(snapshot).named().orElseThrow();
  }

  @Override
  public ClaimInfo restore(ObjectRef claim, String snapshot) {
    return new ClaimRestore(volumes, listener, claim, ObjectRef.of(claim.namespace(), snapshot))
        .run();
  }

  @Override
  public void delete(ObjectRef snapshot) {
    new CatalogReclaimer(volumes, listener).delete(Key.snapshot(snapshot));
  }

  @Override
  public void forget(ObjectRef snapshot) {
    if (!new SnapshotReclaimer(volumes, view(), listener).forget(snapshot)) {
      listener.notice("there is no " + Key.snapshot(snapshot) + ", so there is nothing to forget");
    }
  }

  @Override
  public void deleteClass(String name) {
    new CatalogReclaimer(volumes, listener).delete(Key.snapshotClass(name));
  }

  private SnapshotInfo takeNamed(ObjectRef claim, String name) {
    ObjectRef ref = ObjectRef.of(claim.namespace(), name);
    Key key = Key.snapshot(ref);
    Optional<SnapshotObject> before = catalog().snapshot(ref);
    boolean begun = catalog().snapshots().find(ref).isPresent();
    // Applying replaces an object, so start from the stored one to keep its labels.
    ObjectNode object = catalog().find(key).orElseGet(key::newObject);
    ObjectNode spec = object.withObjectProperty("spec");
    spec.putObject("source").put("persistentVolumeClaimName", claim.name());
    className.ifPresent(chosen -> spec.put("volumeSnapshotClassName", chosen));
    List<Manifest> input = List.of(ManifestReader.ofBuilt(key, object));
    try {
      if (before.isPresent() && !before.get().claim().equals(Optional.of(claim))) {
        throw ClaimRefusals.snapshotNameTaken(ref, claim);
      }
      if (!begun) {
        // Where apply would leave the snapshot waiting for its claim or class, a slip is likelier.
        Volume source = new CopySources(volumes).volumeOf(claim);
        view().snapshots().validate(source);
        new SnapshotClasses(volumes.runtime(), catalog().snapshotClasses())
            .of(new SnapshotObject(object), source);
      }
    } catch (StorageException refusal) {
      throw new InputException(refusal);
    }
    new Admission(volumes).store(input);
    try {
      Snapshot taken = new SnapshotTaker(volumes, view(), listener).toTheEnd(ref);
      listener.changed(
          SnapshotTaker.outcome(ref, taken, before.filter(SnapshotObject::isReady).isPresent()));
    } catch (StorageException failure) {
      if (before.isEmpty() || begun) {
        removeIfNotBegun(key);
      }
      throw failure.in(
          key
              + (catalog().snapshots().find(ref).isPresent()
                  ? " is unfinished, so run this again or delete it"
                  : " is not taken"));
    }
    return new CatalogObjects(catalog()).snapshots().get(ref);
  }

  private void removeIfNotBegun(Key key) {
    catalog()
        .atomically(
            () -> {
              if (catalog().snapshots().find(key.ref()).isEmpty()) {
                catalog().remove(key);
              }
            });
  }

  private String defaultName(ObjectRef claim) {
    List<SnapshotObject> others =
        catalog().list(Kind.SNAPSHOT, claim.namespace()).stream().map(SnapshotObject::new).toList();
    return SnapshotNames.choose(claim, others, volumes.clock().instant(), listener::notice);
  }

  private Volumes view() {
    return volumes.runtime().withNotices(listener::notice);
  }

  private Catalog catalog() {
    return volumes.catalog();
  }
}
