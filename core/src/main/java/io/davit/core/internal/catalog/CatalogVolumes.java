package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.GroupIdRange;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.Locks;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.ObjectStore;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.DavitRuntime;
import io.davit.core.internal.calls.ErrorPolicy;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * A catalog and its runtime: volumes that are provisioned, grown and deleted on the record. Each
 * call takes a view of {@link #runtime}, which may carry a Secret or a deadline. Thread-safe.
 */
public final class CatalogVolumes implements AutoCloseable {
  /** What the catalog does around provisioning, each inside the transaction of that step. */
  interface Purpose {
    /** Fails if the volume is no longer wanted. */
    void confirm();

    /** Completes the new volume's object before it is stored. */
    void complete(ObjectNode volume);
  }

  /** A volume with no claim is in use by whoever asked for it, so no claim may take it. */
  private static final Purpose UNCLAIMED =
      new Purpose() {
        @Override
        public void confirm() {}

        @Override
        public void complete(ObjectNode volume) {
          volume.withObjectProperty("spec").remove("claimRef");
          Statuses.setPhase(volume, "Bound");
        }
      };

  private final Catalog catalog;
  private final Davit runtime;
  private final Locks locks;

  private CatalogVolumes(Catalog catalog, Davit runtime) {
    this.catalog = catalog;
    this.runtime = runtime;
    locks = DavitRuntime.locksOf(runtime);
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
    view.validate(request);
    return locked(
        Key.volume(request.name()),
        () -> {
          VolumeSpec wanted = view.withoutInlineSecrets(request);
          Optional<VolumeObject> existing = catalog.volume(request.name());
          if (existing.isPresent()) {
            return reuse(existing.get(), wanted);
          }
          if (catalog
              .intents
              .find(request.name())
              .filter(old -> !SqlIntentStore.same(old, wanted))
              .isPresent()) {
            abandon(view, request.name());
          }
          return provision(view, wanted, VolumeObject.DELETE, UNCLAIMED);
        });
  }

  /** Provisions a request that holds no inline key, or finishes the intent of its name. */
  Volume provision(Volumes view, VolumeSpec wanted, String reclaimPolicy, Purpose purpose) {
    return locked(
        Key.volume(wanted.name()),
        () -> {
          String driver = runtime.plugin(wanted.provisioner()).info().driverName();
          VolumeSpec request = begin(view, wanted, purpose);
          Volume volume;
          try {
            volume = view.provision(request, catalog.intents.choicesFor(request.name()));
          } catch (StorageException failure) {
            cleanUpAfter(failure, view, request);
            throw failure;
          }
          ObjectNode object =
              Statuses.created(
                  PersistentVolumes.provisioned(volume, request, reclaimPolicy, driver));
          catalog.atomically(
              () -> {
                purpose.complete(object);
                catalog.putProvisioned(object, request);
              });
          return PersistentVolumes.readCsi(object);
        });
  }

  /** Stores the intent, with its group id, unless it is stored already. */
  VolumeSpec begin(Volumes view, VolumeSpec wanted, Purpose purpose) {
    Optional<GroupIdRange> range = view.groupIds(wanted);
    return catalog.transaction(
        () -> {
          purpose.confirm();
          return catalog.intents.begin(wanted, range);
        });
  }

  /** Removes what an unfinished provision has made, then its intent. Succeeds if there is none. */
  public void abandon(Volumes view, String name) {
    whileLocked(
        Key.volume(name),
        () ->
            catalog
                .intents
                .find(name)
                .ifPresent(
                    request -> {
                      view.abandon(request, catalog.intents.choicesFor(name));
                      catalog.intents.drop(name);
                    }));
  }

  /** Grows an owned volume to at least this size on its back end, and records the real one. */
  public Expansion expand(Volumes view, String name, long sizeBytes) {
    return locked(
        Key.volume(name),
        () -> {
          VolumeObject stored = catalog.volume(name).orElseThrow(() -> missing(Key.volume(name)));
          requireGrowable(stored);
          Expansion grown = view.expand(read(stored), Math.max(sizeBytes, stored.capacityBytes()));
          catalog.editVolume(name, volume -> Statuses.setVolumeCapacity(volume, grown.sizeBytes()));
          return grown;
        });
  }

  /**
   * Deletes an owned volume with its data, forgets any other, and abandons an unfinished one. After
   * a failure it stays marked as being deleted, and keeps its group id.
   */
  public void delete(Volumes view, String name) {
    whileLocked(
        Key.volume(name),
        () -> {
          abandon(view, name);
          catalog
              .volume(name)
              .ifPresent(
                  stored -> {
                    if (catalog.owns(name)) {
                      deleteData(view, stored);
                    }
                    catalog.remove(Key.volume(name));
                  });
        });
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

  void requireGrowable(VolumeObject volume) {
    if (!catalog.owns(volume.name())) {
      throw ErrorKind.UNSUPPORTED.error(
          "volume %s was not provisioned here, so it cannot be grown here; grow it where it was made, then apply it with its new capacity",
          volume.name());
    }
    if (volume.isBeingDeleted()) {
      throw ErrorKind.NOT_FOUND.error("volume %s is being deleted", volume.name());
    }
  }

  <T> T locked(Key key, Supplier<T> work) {
    return locks.call("the catalog's " + key, work);
  }

  void whileLocked(Key key, Runnable work) {
    locks.run("the catalog's " + key, work);
  }

  /** Returns the error for an object that is not in the catalog. */
  public static StorageException missing(Key key) {
    return ErrorKind.NOT_FOUND.error("there is no %s", key);
  }

  private void deleteData(Volumes view, VolumeObject stored) {
    catalog.editVolume(stored.name(), volume -> Statuses.setDeleting(volume, true));
    try {
      view.delete(read(stored));
    } catch (StorageException failure) {
      if (failure.kind() == ErrorKind.IN_USE && !stored.isBeingDeleted()) {
        catalog.editVolume(stored.name(), volume -> Statuses.setDeleting(volume, false));
      }
      throw failure;
    }
  }

  private void cleanUpAfter(StorageException failure, Volumes view, VolumeSpec request) {
    if (ErrorPolicy.mayStillHappen(failure.kind())) {
      return;
    }
    try {
      if (failure.kind() == ErrorKind.ALREADY_EXISTS) {
        // The name holds something else, such as a forgotten volume, which abandoning would delete.
        catalog.intents.drop(request.name());
      } else {
        abandon(view, request.name());
      }
    } catch (StorageException also) {
      // The intent stays, for the next try or for whoever deletes the claim.
      failure.addSuppressed(also);
    }
  }

  private Volume reuse(VolumeObject existing, VolumeSpec wanted) {
    if (existing.isBeingDeleted()) {
      throw ErrorKind.BUSY.error("volume %s is being deleted", existing.name());
    }
    boolean fits =
        catalog
                .request(existing.name())
                .filter(first -> first.provisioner().equals(wanted.provisioner()))
                .filter(first -> first.parameters().equals(wanted.parameters()))
                .filter(first -> first.fsType().equals(wanted.fsType()))
                .isPresent()
            && existing.capacityBytes() >= wanted.sizeBytes()
            && existing.capacityBytes() <= wanted.limitBytes().orElse(Long.MAX_VALUE)
            && existing.volumeMode() == wanted.volumeMode()
            && existing.accessModes().containsAll(wanted.accessModes());
    if (!fits) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s exists with another size, mode or set of parameters", existing.name());
    }
    return read(existing);
  }
}
