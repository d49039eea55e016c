package io.davit.plugins.glusterfs;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expansion;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.ObjectRef;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.PublishedAddresses;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.plugins.glusterfs.HeketiOperations.Pending;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Gives each claim a Gluster volume of its own, through Heketi. */
record HeketiBackend(HeketiClients clients, VolumeNames names) implements Backend {
  static final String ID_ATTRIBUTE = "heketiVolumeId";

  private static final String ID_ANNOTATION = "gluster.kubernetes.io/heketi-volume-id";
  private static final String HANDLE_PREFIX = "v1:heketi:";
  private static final String CREATOR_ANNOTATION = "kubernetes.io/createdby";
  private static final int MAX_LABEL_LENGTH = 63;
  private static final int MAX_DELETE_SETBACKS = 3;

  @Inject
  HeketiBackend {}

  static String handle(String id) {
    return HANDLE_PREFIX + id;
  }

  /** Returns Heketi's id for a volume of ours or of the in-tree provisioner's. */
  static Optional<String> findId(Volume volume) {
    return volume
        .attribute(ID_ATTRIBUTE)
        .or(() -> Optional.ofNullable(volume.annotations().get(ID_ANNOTATION)))
        .filter(id -> !id.isEmpty())
        .or(() -> volume.attribute(GlusterPath.ATTRIBUTE).map(p -> p.replaceFirst("^vol_", "")))
        .filter(HeketiJson::isId);
  }

  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    // A size that Heketi cannot make is refused before it is asked anything.
    sizeGib(request);
    HeketiClient heketi = clients.open(HeketiAccess.of(request.parameters()), request);
    // Heketi hides a volume while it clones it. One that it is still creating holds no data.
    String name = names.of(request);
    heketi.operations().await(work -> work.type().equals(Pending.CLONE) && work.mayConcern(name));
    return !namesakes(heketi, request, volume -> true).isEmpty();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    long sizeGib = sizeGib(request);
    HeketiAccess access = HeketiAccess.of(request.parameters());
    HeketiVolume volume =
        new HeketiCreation(clients.open(access, request), request, names.of(request), sizeGib)
            .run();
    ProvisionResult.Builder result =
        ProvisionResult.builder(handle(volume.id()), volume.sizeBytes())
            .attribute(GlusterPath.ATTRIBUTE, volume.name())
            .attribute(Servers.ATTRIBUTE, String.join(",", volume.servers()))
            .attribute(ID_ATTRIBUTE, volume.id())
            .attributes(access.attributes())
            .annotation(ID_ANNOTATION, volume.id())
            .annotation(CREATOR_ANNOTATION, "heketi-dynamic-provisioner")
            .annotation("gluster.org/type", "file")
            .annotation("Description", "Gluster-Internal: Dynamically provisioned PV");
    endpoints(request, volume).ifPresent(result::publish);
    return result.build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    Optional<String> cluster = HeketiCreation.earlierCluster(request);
    if (cluster.isEmpty()) {
      return;
    }
    HeketiClient heketi = clients.open(HeketiAccess.of(request.parameters()), request);
    String name = names.of(request);
    // Running jobs hide their volumes. One that does not tell its volume's name may be ours.
    Set<String> hiding = Set.of(Pending.CREATE, Pending.DELETE, Pending.CLONE);
    heketi.operations().await(work -> hiding.contains(work.type()) && work.mayConcern(name));
    namesakes(heketi, request, volume -> volume.cluster().equals(cluster.get()))
        .forEach(id -> delete(heketi, id, name));
  }

  private static long sizeGib(ProvisionRequest request) {
    long minimum = request.parameters().get(ClassParameters.VOLUME_TYPE).minimumGib() * Sizes.GIB;
    return gib(request.sizeBytes(Sizes.GIB, minimum));
  }

  /** Returns the ids of the volumes that this request could have made. */
  private List<String> namesakes(
      HeketiClient heketi, ProvisionRequest request, Predicate<HeketiVolume> wanted) {
    return heketi.search(names.of(request)::equals).keySet().stream()
        .filter(
            id ->
                heketi
                    .volume(id)
                    .map(volume -> volume.hasGroupOf(request) && wanted.test(volume))
                    .orElse(true))
        .toList();
  }

  @Override
  public void delete(VolumeRequest request) {
    String id = idToChange(request.volume());
    delete(open(request), id, GlusterPath.of(request.volume()).toString());
  }

  private static void delete(HeketiClient heketi, String id, String path) {
    Backoff backoff = Backoff.jittered(heketi.request());
    HeketiOperations operations = heketi.operations();
    awaitEarlierDelete(operations, id);
    for (int setbacks = 1; ; setbacks++) {
      heketi.volumeName(id).ifPresent(name -> requireSame(id, name, path));
      try {
        heketi.delete(id);
        return;
      } catch (StorageException e) {
        if (e.kind() == ErrorKind.NOT_FOUND) {
          return;
        }
        if ((e.kind() != ErrorKind.BUSY && e.kind() != ErrorKind.OUTCOME_UNKNOWN)
            || setbacks == MAX_DELETE_SETBACKS) {
          throw e;
        }
        backoff.pauseOr(e);
      }
      awaitWorkOn(heketi, id);
      operations.requireNoneStuckOn(id);
    }
  }

  /**
   * Heketi 6 would start a second delete beside a running one, and keep the volume if that fails.
   * Later versions refuse it, so a proxy that blocks the list of jobs must not stop every delete.
   */
  private static void awaitEarlierDelete(HeketiOperations operations, String id) {
    try {
      if (operations.isOld()) {
        operations.await(
            work -> work.type().equals(Pending.DELETE) && operations.changes(work, id));
      }
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.BUSY) {
        throw e;
      }
    }
  }

  /** An id can come from an annotation, and a wrong one must not reach another volume. */
  private static void requireSame(String id, String name, String path) {
    if (!name.equals(path)) {
      throw ErrorKind.INVALID.error(
          "Heketi's volume %s is not %s, so it is left alone: correct %s", id, path, ID_ATTRIBUTE);
    }
  }

  /** Heketi takes the GiB to add, and shows the new size only once its job has ended. */
  @Override
  public Expansion expand(ExpandRequest request) {
    long wantedGib = gib(Sizes.roundUp(request.sizeBytes(), Sizes.GIB));
    String id = idToChange(request.volume());
    HeketiClient heketi = open(request);
    HeketiVolume volume = settled(heketi, id);
    requireSame(id, volume.name(), GlusterPath.of(request.volume()).toString());
    if (volume.sizeGib() >= wantedGib) {
      return Expansion.complete(volume.sizeBytes());
    }
    // A job that was cut short may have added bricks that the size does not show.
    heketi.operations().requireNoneStuckOn(id);
    StorageException shortfall =
        ErrorKind.OUTCOME_UNKNOWN.error("Heketi's job ended, but the volume has not grown");
    try {
      heketi.expand(id, Math.max(wantedGib - volume.sizeGib(), volume.stepGib()));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.OUTCOME_UNKNOWN && e.kind() != ErrorKind.FAILED) {
        throw e;
      }
      // The request may still be on its way, so only a later call may send it again.
      Backoff.jittered(request).pauseOr(e);
      shortfall = e;
    }
    volume = settled(heketi, id);
    if (volume.sizeGib() < wantedGib) {
      throw shortfall;
    }
    return Expansion.complete(volume.sizeBytes());
  }

  @Override
  public List<ListedVolume> list(ListRequest request) {
    Parameters parameters = request.parameters();
    if (parameters.isSet(ClassParameters.NAME_PREFIX)) {
      request.notice(
          "names from volumenameprefix do not tell who made them, so others' volumes with this"
              + " prefix are listed too");
    }
    String start = names.start(parameters);
    return clients
        .open(HeketiAccess.of(parameters), request)
        .search(name -> name.startsWith(start))
        .entrySet()
        .stream()
        .map(volume -> ListedVolume.of(handle(volume.getKey()), volume.getValue()))
        .toList();
  }

  @Override
  public boolean exists(VolumeRequest request) {
    HeketiClient heketi = open(request);
    String id = id(request.volume());
    // Heketi hides a volume while an operation runs on it. Look it up again at the end, in case the
    // operation finished between the first two requests.
    return heketi.volumeName(id).isPresent()
        || !heketi.operations().on(id).isEmpty()
        || heketi.volumeName(id).isPresent();
  }

  private HeketiClient open(VolumeRequest request) {
    return clients.open(HeketiAccess.of(request.volume()), request);
  }

  /** Returns the volume as it is once the jobs that now run on it have ended. */
  private static HeketiVolume settled(HeketiClient heketi, String id) {
    awaitWorkOn(heketi, id);
    return heketi
        .volume(id)
        .orElseThrow(
            () ->
                heketi.operations().on(id).isEmpty()
                    ? ErrorKind.NOT_FOUND.error("Heketi has no volume %s", id)
                    : HeketiOperations.stuck());
  }

  private static void awaitWorkOn(HeketiClient heketi, String id) {
    HeketiOperations operations = heketi.operations();
    operations.await(work -> operations.changes(work, id));
  }

  /**
   * Refuses a copy of a provisioned volume whose handle or id was edited. Two cases are not
   * checked: a hand-written or migrated volume, whose handle holds no id, and an id that an
   * override has corrected.
   */
  private static String idToChange(Volume volume) {
    String id = id(volume);
    boolean provisioned =
        volume.handle().startsWith(HANDLE_PREFIX)
            || (volume.annotations().containsKey(CREATOR_ANNOTATION)
                && !volume.handle().startsWith(InTreeVolumes.HANDLE_PREFIX));
    boolean corrected = volume.annotations().containsKey(Volume.OVERRIDE_PREFIX + ID_ATTRIBUTE);
    if (provisioned && !corrected && !volume.handle().equals(handle(id))) {
      throw ErrorKind.INVALID.error(
          "volume %s has the handle %s but names Heketi's volume %s, which may be another's and is left alone",
          volume.name(), volume.handle(), id);
    }
    return id;
  }

  private static String id(Volume volume) {
    return findId(volume)
        .orElseThrow(
            () ->
                ErrorKind.UNSUPPORTED.error(
                    "volume %s records no Heketi id: give its 32 hex digits in the annotation %s",
                    volume.name(), Volume.OVERRIDE_PREFIX + ID_ATTRIBUTE));
  }

  private static long gib(long bytes) {
    if (bytes / Sizes.GIB > Integer.MAX_VALUE) {
      throw ErrorKind.OUT_OF_RANGE.error("%s is more than Heketi can hold", Sizes.format(bytes));
    }
    return bytes / Sizes.GIB;
  }

  /** Returns the Endpoints that tools of the in-tree era expect. Mounting does not use them. */
  private static Optional<PublishedAddresses> endpoints(
      ProvisionRequest request, HeketiVolume volume) {
    boolean wanted =
        request.provisioner().equals(GlusterfsPlugin.IN_TREE_NAME)
            || request.parameters().isSet(ClassParameters.ENDPOINTS_PREFIX);
    if (!wanted || request.claim().isEmpty() || request.claimUid().isEmpty()) {
      return Optional.empty();
    }
    List<String> addresses = volume.servers().stream().filter(Servers::fitsEndpoints).toList();
    if (addresses.isEmpty()) {
      request.notice("no Endpoints are published, since no server has an IP address that fits");
      return Optional.empty();
    }
    ObjectRef claim = request.claim().get();
    String uid = request.claimUid().get();
    String prefix = request.parameters().get(ClassParameters.ENDPOINTS_PREFIX);
    return Optional.of(
        PublishedAddresses.of(
            ObjectRef.of(claim.namespace(), prefix.isEmpty() ? uid : prefix + "-" + uid),
            addresses,
            Servers.LABEL,
            claim.name().length() < MAX_LABEL_LENGTH ? claim.name() : uid));
  }
}
