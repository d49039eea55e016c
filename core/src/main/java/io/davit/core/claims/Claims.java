package io.davit.core.claims;

import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.MountOptions;
import io.davit.core.Problem;
import io.davit.core.Volumes;
import io.davit.core.internal.audit.HomeDiagnostics;
import io.davit.core.internal.audit.PoolSurvey;
import io.davit.core.internal.catalog.ApplyRun;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.catalog.CatalogArchives;
import io.davit.core.internal.catalog.CatalogClaimSnapshots;
import io.davit.core.internal.catalog.CatalogMounts;
import io.davit.core.internal.catalog.CatalogMoves;
import io.davit.core.internal.catalog.CatalogObjects;
import io.davit.core.internal.catalog.CatalogOverrides;
import io.davit.core.internal.catalog.CatalogReclaimer;
import io.davit.core.internal.catalog.CatalogResizer;
import io.davit.core.internal.catalog.CatalogUsage;
import io.davit.core.internal.catalog.CatalogVolumes;
import io.davit.core.internal.catalog.ClaimBinder;
import io.davit.core.internal.catalog.ClaimCreation;
import io.davit.core.internal.catalog.InputChecks;
import io.davit.core.internal.catalog.Remounting;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.overrides.OverridePlanner;
import io.davit.core.moves.Moves;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The claims of one home. Several threads and processes may use a home at once. Every call can be
 * repeated, and repeating one finishes what a crash cut short.
 *
 * <pre>{@code
 * try (Claims claims = Claims.open(Davit.builder().home(home).plugins(folder))) {
 *   ObjectRef data = ObjectRef.of("default", "data");
 *   claims.create(ClaimSpec.builder(data).size("1Gi").build());
 *   claims.mount(data, Path.of("data"), MountOptions.defaults());
 * }
 * }</pre>
 */
public final class Claims implements AutoCloseable {
  private final CatalogVolumes volumes;
  private final ClaimsListener listener;

  private Claims(CatalogVolumes volumes, ClaimsListener listener) {
    this.volumes = volumes;
    this.listener = listener;
  }

  /** Opens the home's catalog, with a runtime of its own whose store is that catalog. */
  public static Claims open(DavitBuilder builder) {
    return open(builder, new ClaimsListener() {});
  }

  /** Like {@link #open(DavitBuilder)}, with a listener for changes and notices. */
  public static Claims open(DavitBuilder builder, ClaimsListener listener) {
    return new Claims(CatalogVolumes.open(builder), listener);
  }

  /**
   * Answers a query from a home's catalog without starting a runtime, which is quicker and creates
   * nothing. A home that does not exist holds no objects. The catalog closes when the query
   * returns, so it must collect its streams.
   */
  public static <T> T read(Path home, Function<StoredObjects, T> query) {
    try (Catalog catalog = new Catalog(home.toAbsolutePath())) {
      return query.apply(new CatalogObjects(catalog));
    }
  }

  /**
   * Returns what claims of the builder's home hold, as {@link Volumes#usedBytes} counts it, within
   * 7 s and 0.1 ms for each claim. A claim is left out if that is not known by then, and all are if
   * the catalog cannot be read. A runtime is built only for volumes that are neither local nor
   * mounted here, and their plugins are asked about at most 100.
   */
  public static Map<ObjectRef, Long> usedBytes(
      DavitBuilder builder, Stream<? extends ClaimInfo> claims) {
    return CatalogUsage.of(builder, claims);
  }

  /** Has plugins check manifests, with no catalog, no server contacted and nothing changed. */
  public static void validate(Davit runtime, Manifests manifests) {
    validate(runtime, manifests, new ClaimsListener() {});
  }

  /** Like {@link #validate(Davit, Manifests)}, with a listener for what is valid but doubtful. */
  public static void validate(Davit runtime, Manifests manifests, ClaimsListener listener) {
    InputChecks.run(manifests.withTemplates(), runtime, Optional.empty(), listener::notice);
  }

  /** Returns the runtime, which closes with this object. Unmount through it. */
  public Davit runtime() {
    return volumes.runtime();
  }

  /** Returns the calls for volumes that have no claim, as a CSI server needs them. */
  public UnclaimedVolumes unclaimed() {
    return volumes.unclaimed();
  }

  /**
   * Stores the objects, then binds, provisions or grows their claims and takes their snapshots. A
   * copy is waited for, and a snapshot that fails goes to {@link ClaimsListener#snapshotFailed}.
   * Claims that were Pending before get another try if a class, volume, Secret or Endpoints object
   * has changed.
   *
   * @return the outcome for each claim of the input; one claim's failure stops no other
   * @throws InputException if any object is refused, in which case none is stored
   */
  public List<ClaimResult> apply(Manifests manifests) {
    if (manifests.templateCount() > 0) {
      InputChecks.run(
          manifests.withTemplates(), runtime(), Optional.of(volumes.catalog()), notice -> {});
    }
    return new ApplyRun(volumes, listener).run(manifests.objects);
  }

  /**
   * Stores a claim and gives it a volume, under the rules of {@link #apply}. Repeating it returns
   * the same claim, and a larger size grows it. With no class and no default one, the volume is a
   * directory in the home, which is deleted with the claim.
   *
   * @return the claim, which is bound
   * @throws InputException if it is refused, as for an unknown class, or for another class or a
   *     smaller size than a bound claim has; nothing has changed
   * @throws StorageException of another type if it is stored but Pending, has not grown, or was
   *     changed by another call meanwhile; repeat the call, or delete the claim
   */
  public ClaimInfo create(ClaimSpec claim) {
    return new ClaimCreation(volumes, listener, claim).run();
  }

  /** Returns the calls that take, restore and delete the snapshots of claims. */
  public ClaimSnapshots snapshots() {
    return new CatalogClaimSnapshots(volumes, listener);
  }

  /** Returns the calls that export a claim's content to a stream, and import it from one. */
  public Archives archives() {
    return new CatalogArchives(volumes, listener::notice);
  }

  /** Returns the calls that take a claim's data to another class, and keep the claim. */
  public Moves moves() {
    return new CatalogMoves(volumes);
  }

  /** Returns the calls that change what volumes have recorded, as when a server moves. */
  public VolumeOverrides overrides() {
    return OverridePlanner.over(new CatalogOverrides(volumes), work -> work.apply(runtime()));
  }

  /** Returns the claims, volumes, classes and other objects, to list or to look up. */
  public StoredObjects objects() {
    return new CatalogObjects(volumes.catalog());
  }

  /** Returns the audit, the explanation of a claim, and the search for problems. */
  public Diagnostics diagnostics() {
    return new HomeDiagnostics(volumes);
  }

  /**
   * Returns the pools in which the classes put their data, by plugin. All back ends are asked at
   * once, each for at most 20 seconds. A class whose pools are not known has an entry that says
   * why.
   */
  public List<PoolInfo> pools() {
    return new PoolSurvey(runtime(), view()).of(volumes.catalog().classes());
  }

  /** Returns every claim, by namespace and name. */
  public List<ObjectRef> list() {
    return objects().claims().list().map(ClaimInfo::ref).toList();
  }

  /** Returns a claim's volume, or fails with why it has none. */
  public Volume volume(ObjectRef claim) {
    ClaimBinder binder = new ClaimBinder(volumes);
    return binder.volume(binder.bound(claim));
  }

  /** Mounts a claim's volume. One that asks only for ReadOnlyMany is mounted read-only. */
  public void mount(ObjectRef claim, Path target, MountOptions options) {
    new Remounting(volumes, listener).mount(claim, target, options);
  }

  /**
   * Repeats each {@link #mount} that no unmount has ended, with its options, as after a reboot.
   * Several run at once, so the listener is called from other threads.
   *
   * @return why each one that is not mounted has failed; one failure stops no other
   */
  public List<StorageException> mountAll() {
    return new Remounting(volumes, listener).mountAll();
  }

  /**
   * Returns what to unmount so that this machine no longer uses a claim: its volume's targets, but
   * not those through which a running move or {@link #create} copies it.
   */
  public List<Path> targets(ObjectRef claim) {
    return Stream.concat(
            new CatalogMounts(volumes).targets(volume(claim)).stream(),
            new Remounting(volumes, listener).targets(claim).stream())
        .distinct()
        .toList();
  }

  /** Grows a claim to a total size, also where it is mounted here, and returns the real size. */
  public long expand(ObjectRef claim, long sizeBytes) {
    return new CatalogResizer(volumes).expand(view(), claim, sizeBytes, listener::notice);
  }

  /** Returns where a claim stands and, if it is Pending, why: lines meant for people. */
  public List<String> explain(ObjectRef claim) {
    return diagnostics().explain(claim).lines();
  }

  /** Returns {@link Davit#diagnose} and the catalog's unfinished work: a sentence each. */
  public List<String> diagnose() {
    return diagnostics().problems().stream().map(Problem::message).toList();
  }

  /** Deletes a claim that is not mounted here. Its volume follows its reclaim policy. */
  public void deleteClaim(ObjectRef claim) {
    delete(Key.claim(claim));
  }

  /** Deletes a volume that has no claim; its data only if it is owned and its policy is Delete. */
  public void deleteVolume(String name) {
    delete(Key.volume(name));
  }

  /** Drops the record of a volume that has no claim, without contacting its back end. */
  public void forgetVolume(String name) {
    new CatalogReclaimer(volumes, listener).forget(name);
  }

  /** Has audits stop searching a place, and drops its keys, without contacting its back end. */
  public void forgetPlace(String name) {
    if (volumes.catalog().places().forget(name)) {
      listener.changed("place " + name + " forgotten; its back end is left alone");
    } else {
      listener.notice("there is no place " + name + ", so there is nothing to delete");
    }
  }

  /** Deletes a class. Its volumes can still be mounted, grown and deleted. */
  public void deleteClass(String name) {
    delete(Key.storageClass(name));
  }

  public void deleteSecret(ObjectRef secret) {
    delete(Key.of(Kind.SECRET, secret));
  }

  public void deleteEndpoints(ObjectRef endpoints) {
    delete(Key.of(Kind.ENDPOINTS, endpoints));
  }

  @Override
  public void close() {
    volumes.close();
  }

  private void delete(Key key) {
    new CatalogReclaimer(volumes, listener).delete(key);
  }

  private Volumes view() {
    return runtime().withNotices(listener::notice);
  }
}
