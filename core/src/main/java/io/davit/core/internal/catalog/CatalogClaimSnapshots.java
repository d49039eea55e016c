package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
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
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.SnapshotObject;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The snapshots of a catalog's claims.
 *
 * @param className the snapshot class of those that it takes; empty for the default one
 */
public record CatalogClaimSnapshots(
    CatalogVolumes volumes, ClaimsListener listener, Optional<String> className)
    implements ClaimSnapshots {
  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("-yyyyMMdd-HHmmss").withZone(ZoneOffset.UTC);
  private static final String STAMP_PATTERN = "-\\d{8}-\\d{6}(-\\d+)?";

  /** Leaves room for the stamp in a name of 253 characters. */
  private static final int LONGEST_STEM = 200;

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
        throw ErrorKind.ALREADY_EXISTS.error(
            "%s is not of %s; choose another name", key, Key.claim(claim));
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

  /** Returns the name of an unfinished snapshot that was given none, or else a new name. */
  private String defaultName(ObjectRef claim) {
    String stem =
        claim.name().length() > LONGEST_STEM
            ? Names.safe(claim.name(), LONGEST_STEM)
            : claim.name();
    Optional<String> unfinished =
        catalog().list(Kind.SNAPSHOT, claim.namespace()).stream()
            .map(SnapshotObject::new)
            .filter(each -> !each.isReady() && !each.isBeingDeleted())
            .filter(each -> each.claim().equals(Optional.of(claim)))
            .map(SnapshotObject::name)
            .filter(name -> name.matches(Pattern.quote(stem) + STAMP_PATTERN))
            .findFirst();
    unfinished.ifPresent(name -> listener.notice("going on with the unfinished snapshot " + name));
    return unfinished.orElseGet(() -> unusedName(claim, stem));
  }

  private String unusedName(ObjectRef claim, String stem) {
    String first = stem + STAMP.format(volumes.clock().instant());
    String name = first;
    for (int n = 2; catalog().snapshot(ObjectRef.of(claim.namespace(), name)).isPresent(); n++) {
      name = first + "-" + n;
    }
    return name;
  }

  private Volumes view() {
    return volumes.runtime().withNotices(listener::notice);
  }

  private Catalog catalog() {
    return volumes.catalog();
  }
}
