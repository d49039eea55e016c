package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.Locks;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.ObjectStore;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.UnclaimedVolumes;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.NodeFacts;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeMatcher;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * A catalog and the runtime that works on it. A call that takes a view of {@link #runtime} uses
 * that view's Secret and deadline. Thread-safe.
 */
public final class CatalogVolumes implements AutoCloseable {
  private final Catalog catalog;
  private final Davit runtime;
  private final HostServices host;

  private CatalogVolumes(Catalog catalog, Davit runtime) {
    this.catalog = catalog;
    this.runtime = runtime;
    host = RoutedVolumes.hostOf(runtime);
  }

  /** Opens the home's catalog, and a runtime that keeps its Secrets and Endpoints there. */
  public static CatalogVolumes open(DavitBuilder builder) {
    Catalog catalog = new Catalog(builder.home());
    return new CatalogVolumes(catalog, builder.copy().store(new CatalogStore(catalog)).build());
  }

  public Catalog catalog() {
    return catalog;
  }

  public Davit runtime() {
    return runtime;
  }

  public ObjectStore store() {
    return new CatalogStore(catalog);
  }

  public UnclaimedVolumes unclaimed() {
    return new CatalogUnclaimedVolumes(this, runtime);
  }

  public Optional<Volume> find(String name) {
    return catalog.volume(name).map(this::read);
  }

  public Optional<Volume> find(String driver, String handle) {
    return catalog.volumeByHandle(driver, handle).map(this::read);
  }

  /** Returns the volumes that a plugin, given by its driver name, has provisioned, by name. */
  public List<Volume> list(String provisioner, String afterName, int limit) {
    return catalog.volumesMadeBy(provisioner, afterName, limit).stream().map(this::read).toList();
  }

  /**
   * Returns the volume of this name, provisioned if need be with a group id of the request's class.
   * One that does not meet the request is {@link ErrorKind#ALREADY_EXISTS}.
   */
  public Volume provision(Volumes view, VolumeSpec request) {
    return new CatalogProvisioner(this, view).provisionByName(request);
  }

  /** Grows a volume to at least this size on its back end, and its claim with it if it has one. */
  public Expansion expand(Volumes view, String name, long sizeBytes) {
    return new CatalogResizer(this).expandByName(view, name, sizeBytes);
  }

  /**
   * Deletes an owned volume that no claim refers to, forgets any other, and abandons an unfinished
   * one. After a failure it stays marked as being deleted, and keeps its group id.
   */
  public void delete(Volumes view, String name) {
    new CatalogReclaimer(this, view, new ClaimsListener() {}).deleteByName(name);
  }

  @Override
  public void close() {
    try (catalog) {
      runtime.close();
    }
  }

  Volume read(VolumeObject stored) {
    return PersistentVolumes.read(stored.json(), runtime);
  }

  String pluginId(Volume volume) {
    return runtime.plugin(volume.driver()).id();
  }

  Clock clock() {
    return host.clock();
  }

  Locks locks() {
    return host.locks();
  }

  HandleSearch search() {
    return new HandleSearch(catalog, runtime);
  }

  /** Returns the existing volume that a claim would take. */
  Optional<VolumeObject> existingFor(ClaimObject claim) {
    if (claim.hasDataSource()) {
      // No volume that exists holds what it asks for.
      return Optional.empty();
    }
    return VolumeMatcher.find(claim, catalog, Optional.of(NodeFacts.named(runtime.nodeName())));
  }

  <T> T locked(Key key, Supplier<T> work) {
    return host.locks().call("the catalog's " + key, work);
  }

  void whileLocked(Key key, Runnable work) {
    host.locks().run("the catalog's " + key, work);
  }

  /** Returns the error for an object that is not in the catalog. */
  public static StorageException missing(Key key) {
    return ErrorKind.NOT_FOUND.error("there is no %s", key);
  }
}
