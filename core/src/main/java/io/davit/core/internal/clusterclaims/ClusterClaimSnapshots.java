package io.davit.core.internal.clusterclaims;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.internal.Spelling;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimSnapshots;
import io.davit.core.claims.InputException;
import io.davit.core.claims.SnapshotInfo;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.clustermoves.ClusterRestore;
import io.davit.core.internal.clustermoves.KubernetesMoveApi;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClaimRefusals;
import io.davit.core.internal.objects.ClaimView;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.SnapshotClassObject;
import io.davit.core.internal.objects.SnapshotNames;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.SnapshotView;
import io.davit.core.internal.objects.VolumeObject;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The snapshots of a cluster's claims.
 *
 * @param className the snapshot class of those that it takes; empty to have one chosen
 */
public record ClusterClaimSnapshots(ClaimContext context, Optional<String> className)
    implements ClaimSnapshots {

  @Override
  public ClaimSnapshots withClass(String name) {
    return new ClusterClaimSnapshots(context, Optional.of(name));
  }

  @Override
  public SnapshotInfo take(ObjectRef claim) {
    lookup().requireSnapshotKinds();
    List<SnapshotObject> others =
        api().list(ApiResource.SNAPSHOT, claim.namespace()).stream()
            .map(SnapshotObject::new)
            .toList();
    return take(
        claim, SnapshotNames.choose(claim, others, Instant.now(), context.listener()::notice));
  }

  @Override
  public SnapshotInfo take(ObjectRef claim, String name) {
    lookup().requireSnapshotKinds();
    ObjectRef ref = ObjectRef.of(claim.namespace(), name);
    Optional<SnapshotObject> before = lookup().findSnapshot(ref);
    before.ifPresent(found -> requireSame(found, claim));
    SnapshotObject begun = before.orElseGet(() -> begin(ref, claim));
    SnapshotObject taken;
    try {
      taken =
          context.await(
              "it to be ready",
              () ->
                  Optional.of(new SnapshotObject(lookup().again(ApiResource.SNAPSHOT, begun)))
                      .filter(SnapshotObject::isReady),
              () -> lookup().findSnapshot(ref).map(this::whyNotReady).orElse(""));
    } catch (StorageException e) {
      throw e.kind() == ErrorKind.NOT_FOUND
          ? e
          : e.in(Key.snapshot(ref) + " is unfinished, so run this again or delete it");
    }
    String time = taken.takenAt().or(taken::createdAt).orElseThrow().toString();
    context
        .listener()
        .changed(SnapshotObject.outcome(ref, time, taken.restoreSizeBytes(), begun.isReady()));
    return new SnapshotView(taken);
  }

  private void requireSame(SnapshotObject found, ObjectRef claim) {
    Key key = Key.snapshot(found.ref());
    if (!found.claim().equals(Optional.of(claim))) {
      throw new InputException(ClaimRefusals.snapshotNameTaken(found.ref(), claim));
    } else if (found.isBeingDeleted()) {
      throw new InputException(ErrorKind.BUSY, key + " is being deleted");
    } else if (className.isPresent() && !className.equals(found.className())) {
      throw new InputException(
          ErrorKind.INVALID, key + " exists with another class; choose another name");
    }
  }

  private SnapshotObject begin(ObjectRef ref, ObjectRef claim) {
    ClaimObject source = lookup().claim(claim);
    VolumeObject volume = lookup().volume(source);
    String driver =
        volume
            .driver()
            .orElseThrow(
                () ->
                    new InputException(
                        ErrorKind.UNSUPPORTED,
                        "volume %s has no CSI driver, and so no snapshots"
                            .formatted(volume.name())));
    ObjectNode object = Key.snapshot(ref).newObject();
    ObjectNode spec = object.putObject("spec").put("volumeSnapshotClassName", classFor(driver));
    spec.putObject("source").put("persistentVolumeClaimName", claim.name());
    ClusterArchives.noteUnfinishedImport(context, source, volume);
    return new SnapshotObject(api().create(ApiResource.SNAPSHOT, object));
  }

  /** Kubernetes takes no snapshot without a class, so a driver's only one counts as its default. */
  private String classFor(String driver) {
    List<SnapshotClassObject> all =
        api().list(ApiResource.SNAPSHOT_CLASS, "").stream().map(SnapshotClassObject::new).toList();
    List<String> own =
        all.stream()
            .filter(one -> one.driver().equals(driver))
            .map(SnapshotClassObject::name)
            .toList();
    try {
      return SnapshotClassObject.choose(
              className.map(name -> named(all, name)), all, driver, Set.of(driver))
          .map(SnapshotClassObject::name)
          .or(() -> own.stream().findFirst().filter(unused -> own.size() == 1))
          .orElseThrow(
              () ->
                  own.isEmpty()
                      ? ErrorKind.INVALID.error(
                          "the cluster has no VolumeSnapshotClass with driver: %s; if that back end has snapshots, create one",
                          driver)
                      : ErrorKind.INVALID.error(
                          "the driver %s has no default snapshot class: give --class, one of %s",
                          driver, String.join(", ", own)));
    } catch (StorageException refusal) {
      throw new InputException(refusal);
    }
  }

  private static SnapshotClassObject named(List<SnapshotClassObject> all, String name) {
    List<String> names = all.stream().map(SnapshotClassObject::name).toList();
    if (!names.contains(name)) {
      throw ErrorKind.INVALID.error("%s", Spelling.unknown("snapshot class", name, names));
    }
    return all.get(names.indexOf(name));
  }

  private String whyNotReady(SnapshotObject snapshot) {
    return snapshot
        .lastFailure()
        .orElseGet(
            () ->
                snapshot.contentName().isEmpty()
                    ? "Kubernetes' snapshot-controller has not taken it up; is it running?"
                    : context.latestEvent(snapshot.json()));
  }

  @Override
  public Snapshot snapshot(ObjectRef snapshot) {
    return lookup()
        .content(lookup().readySnapshot(snapshot))
        .takenSnapshot()
        .orElseThrow(
            () -> ErrorKind.UNSUPPORTED.error("%s is not one of Davit's", Key.snapshot(snapshot)));
  }

  @Override
  public ClaimInfo restore(ObjectRef claim, String snapshot) {
    ObjectRef ref = ObjectRef.of(claim.namespace(), snapshot);
    lookup().requireSnapshotKinds();
    new ClusterRestore(
            new KubernetesMoveApi(api()), context.settings(), context.timeout(), context.listener())
        .run(claim, snapshot, () -> restorable(claim, ref));
    context.listener().changed(Key.claim(claim) + " restored to " + Key.snapshot(ref));
    return new ClaimView(lookup().claim(claim));
  }

  private ClusterRestore.Subject restorable(ObjectRef ref, ObjectRef snapshotRef) {
    ClaimObject claim = lookup().claim(ref);
    VolumeObject volume = lookup().volume(claim);
    SnapshotObject snapshot = lookup().readySnapshot(snapshotRef);
    String hint = ClusterRestore.newClaimHint(snapshotRef);
    String place = Key.claim(ref) + " cannot be restored";
    // A slip in either name must not replace one claim's data with another's.
    if (!snapshot.claim().equals(Optional.of(ref)) && !ClusterCreation.isCopyOf(claim, snapshot)) {
      throw new InputException(
          ClaimRefusals.strangeSnapshot(snapshotRef, snapshot.claim(), hint).in(place));
    }
    String driver = lookup().content(snapshot).driver();
    if (!volume.driver().equals(Optional.of(driver))) {
      throw new InputException(
          ErrorKind.UNSUPPORTED,
          "%s: it has left the snapshot's driver, %s; %s".formatted(place, driver, hint));
    }
    return new ClusterRestore.Subject(claim, volume, snapshot);
  }

  @Override
  public void delete(ObjectRef snapshot) {
    new SnapshotRemoval(context, snapshot).run(false);
  }

  @Override
  public void forget(ObjectRef snapshot) {
    new SnapshotRemoval(context, snapshot).run(true);
  }

  @Override
  public void deleteClass(String name) {
    lookup().requireSnapshotKinds();
    // The name becomes part of a path, and follows the same rule as a claim's.
    Key key = Key.snapshotClass(ObjectRef.of("any", name).name());
    if (api().find(ApiResource.SNAPSHOT_CLASS, "", name).isEmpty()) {
      context.listener().notice(SnapshotRemoval.nothingToDelete(key));
      return;
    }
    api().delete(ApiResource.SNAPSHOT_CLASS, "", name);
    context.listener().changed(key + " deleted");
  }

  private ClusterApi api() {
    return context.api();
  }

  private ClaimLookup lookup() {
    return context.lookup();
  }
}
