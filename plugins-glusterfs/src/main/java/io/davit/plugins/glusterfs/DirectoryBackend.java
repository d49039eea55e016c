package io.davit.plugins.glusterfs;

import io.davit.api.ErrorKind;
import io.davit.api.ExpandRequest;
import io.davit.api.Expansion;
import io.davit.api.ListRequest;
import io.davit.api.ListedVolume;
import io.davit.api.Parameters;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.plugins.glusterfs.Pools.Pool;
import jakarta.inject.Inject;
import java.util.List;
import java.util.OptionalLong;

/**
 * Gives each claim a directory with a quota on an existing volume. The directories lie in the
 * volume's root, which no claim can write, so no tenant can move one or put a link in its place.
 */
record DirectoryBackend(Pools pools, VolumeNames names) implements Backend {
  static final String HANDLE_PREFIX = "v1:directory:";

  static final String DIRECTORY = "directory";

  @Inject
  DirectoryBackend {}

  static boolean owns(Volume volume) {
    return volume.handle().startsWith(HANDLE_PREFIX);
  }

  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    return pools.connect(PoolAccess.of(request.parameters()), request).root().has(nameOf(request));
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    PoolAccess access = PoolAccess.of(request.parameters());
    String name = nameOf(request);
    long wanted = request.sizeBytes(Sizes.MIB, Sizes.MIB);
    Pool pool = pools.connect(access, request);
    pool.root().requireRoomFor(wanted);
    boolean exists = pool.root().has(name);
    OptionalLong limit = exists ? pool.quotas().limit(name) : OptionalLong.empty();
    if (exists && limit.isEmpty() && pool.copyInto(name).exists()) {
      throw ErrorKind.ALREADY_EXISTS.error("%s is a clone that was never finished", name);
    }
    long size = limit.orElse(wanted);
    ExistingSize.check(request, name, size);
    // The limit is set last, so a directory that has one is complete and is left as it is.
    if (limit.isEmpty()) {
      pool.quotas()
          .setLimit(
              name,
              wanted,
              () -> {
                request.remember(DIRECTORY, name);
                pool.root().make(name, request.groupId().orElse(0));
              });
    }
    return result(access, name, size);
  }

  static ProvisionResult result(PoolAccess access, String name, long size) {
    return ProvisionResult.builder(HANDLE_PREFIX + name, size)
        .attributes(access.attributes())
        .attribute(GlusterPath.ATTRIBUTE, new GlusterPath(access.volume(), name).toString())
        .build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    request
        .recall(DIRECTORY)
        .ifPresent(
            name -> remove(pools.connect(PoolAccess.of(request.parameters()), request), name));
  }

  @Override
  public void delete(VolumeRequest request) {
    String name = directoryOf(request.volume());
    remove(pools.connect(request), name);
  }

  static void remove(Pool pool, String name) {
    if (pool.root().has(name)) {
      pool.root().awaitAllBricks(pool.quotas()::requireAllPeers);
      // Remove the limit first: once its directory is gone, Gluster can never remove it.
      pool.quotas().removeLimit(name);
      pool.root().remove(name);
    }
  }

  @Override
  public Expansion expand(ExpandRequest request) {
    long wanted = Sizes.roundUp(request.sizeBytes(), Sizes.MIB);
    String name = directoryOf(request.volume());
    Pool pool = pools.connect(request);
    if (!pool.root().has(name)) {
      throw ErrorKind.NOT_FOUND.error("the Gluster volume has no directory %s", name);
    }
    long limit = pool.quotas().limit(name).orElse(0);
    if (limit < wanted) {
      pool.root().requireRoomFor(wanted);
      pool.quotas().setLimit(name, wanted, () -> {});
    }
    return Expansion.complete(Math.max(limit, wanted));
  }

  @Override
  public List<ListedVolume> list(ListRequest request) {
    Parameters parameters = request.parameters();
    String start = names.start(parameters);
    return pools.connect(PoolAccess.of(parameters), request).root().directories().stream()
        .filter(name -> name.startsWith(start) && VolumeNames.isClaimDirectory(name))
        .map(name -> ListedVolume.of(HANDLE_PREFIX + name, name))
        .toList();
  }

  @Override
  public boolean exists(VolumeRequest request) {
    String name = directoryOf(request.volume());
    return pools.connect(request).root().has(name);
  }

  String nameOf(ProvisionRequest request) {
    return request.recall(DIRECTORY).orElseGet(() -> names.of(request));
  }

  /** An edited path must not point a delete at anything but the directory that was made. */
  static String directoryOf(Volume volume) {
    String name = volume.handle().substring(HANDLE_PREFIX.length());
    GlusterPath made =
        new GlusterPath(volume.requiredAttribute(ClassParameters.VOLUME.name()), name);
    if (!GlusterPath.of(volume).equals(made) || !VolumeNames.isClaimDirectory(name)) {
      throw ErrorKind.INVALID.error(
          "volume %s: its path is not the directory that was made for it: the path is %s, but the handle is %s",
          volume.name(), GlusterPath.of(volume), volume.handle());
    }
    return name;
  }
}
