package io.davit.plugins.glusterfs;

import io.davit.api.CloneRequest;
import io.davit.api.Cloner;
import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.ProvisionResult;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.plugins.glusterfs.Pools.Pool;
import jakarta.inject.Inject;
import java.util.Collections;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Clones a claim's directory by a {@link ServerCopy}. The copy is made under its final name, since
 * Gluster cannot be trusted to move a directory under a quota. As for any claim, the limit is set
 * last.
 */
record DirectoryCloner(Pools pools, DirectoryBackend directories) implements Cloner {
  /** Once it is "true", the directory is never emptied for another copy. */
  private static final String COPIED = "copied";

  private static final String RESTARTS = "restarts";
  private static final int MAX_RESTARTS = 10;

  @Inject
  DirectoryCloner {}

  @Override
  public ProvisionResult cloneVolume(CloneRequest request) {
    PoolAccess access = commonPool(request);
    String name = directories.nameOf(request);
    long wanted = request.sizeBytes(Sizes.MIB, Sizes.MIB);
    Pool pool = pools.connect(access, request);
    pool.root().requireRoomFor(wanted);
    boolean exists = pool.root().has(name);
    if (exists && request.recall(DirectoryBackend.DIRECTORY).isEmpty()) {
      throw ErrorKind.ALREADY_EXISTS.error("%s exists, and is not this request's copy", name);
    }
    if (!exists || !isCopied(request)) {
      advance(request, pool, name, wanted);
      request.remember(COPIED, "true");
    }
    OptionalLong limit = pool.quotas().limit(name);
    ExistingSize.check(request, name, limit.orElse(wanted));
    if (limit.isEmpty()) {
      pool.quotas().setLimit(name, wanted, () -> {});
    }
    removeState(pool, name);
    return DirectoryBackend.result(access, name, limit.orElse(wanted));
  }

  @Override
  public void abandonClone(CloneRequest request) {
    Optional<String> name = request.recall(DirectoryBackend.DIRECTORY);
    if (name.isPresent()) {
      Pool pool = pools.connect(PoolAccess.of(request.parameters()), request);
      pool.copyInto(name.get()).stop();
      // The state goes last, because it is what marks the directory as half made.
      DirectoryBackend.remove(pool, name.get());
      removeState(pool, name.get());
    }
  }

  /** Returns only when the copy is whole. */
  private static void advance(CloneRequest request, Pool pool, String name, long sizeBytes) {
    request.source().excludeWriters();
    if (isCopied(request)) {
      request.remember(COPIED, "false");
    }
    ServerCopy copy = pool.copyInto(name);
    boolean begun = request.recall(DirectoryBackend.DIRECTORY).isPresent();
    if (begun && copy.isDone() && pool.root().has(name)) {
      return;
    }
    String source = DirectoryBackend.directoryOf(request.source().volume());
    if (!pool.root().has(source)) {
      throw ErrorKind.NOT_FOUND.error("the Gluster volume has no directory %s", source);
    }
    // Hours of copying would end at a quota that cannot be set.
    pool.quotas().requireAllPeers();
    request.remember(DirectoryBackend.DIRECTORY, name);
    copy.stop();
    if (pool.root().has(name)) {
      countRestart(request);
      DirectoryBackend.remove(pool, name);
    }
    copy.start(source, sizeBytes, groupMap(request));
    throw new CopyInProgressException(0, 0);
  }

  private static void countRestart(CloneRequest request) {
    int restarts = request.recall(RESTARTS).map(Integer::parseInt).orElse(0) + 1;
    if (restarts > MAX_RESTARTS) {
      throw ErrorKind.FAILED.error(
          "the copy on the Gluster server was cut short %d times", restarts);
    }
    request.remember(RESTARTS, Integer.toString(restarts));
    request.notice("the copy on the Gluster server was cut short, and starts again");
  }

  private static boolean isCopied(CloneRequest request) {
    return request.recall(COPIED).equals(Optional.of("true"));
  }

  private static void removeState(Pool pool, String name) {
    if (pool.copyInto(name).exists()) {
      pool.root().awaitAllBricks(pool.quotas()::requireAllPeers);
      pool.root().removeCopyState(name);
    }
  }

  /** The clone's pods are in the clone's group, so that takes the place of the source's. */
  private static String groupMap(CloneRequest request) {
    String old = request.source().volume().annotations().get(Volume.GROUP_ID_ANNOTATION);
    return old != null && old.matches("\\d{1,10}") && request.groupId().isPresent()
        ? "+" + old + " +" + request.groupId().getAsInt()
        : "";
  }

  /** Returns the Gluster volume that holds both the source and the clone, or refuses. */
  private static PoolAccess commonPool(CloneRequest request) {
    Volume source = request.source().volume();
    if (!DirectoryBackend.owns(source)) {
      throw ErrorKind.UNSUPPORTED.error(
          "volume %s is a whole Gluster volume, as Heketi makes them, and only directory volumes"
              + " can be cloned: export it and import it instead",
          source.name());
    }
    if (ClassParameters.usesHeketi(request.parameters())) {
      throw ErrorKind.UNSUPPORTED.error(
          "a class that uses Heketi cannot hold a clone: use the class of volume %s",
          source.name());
    }
    PoolAccess from = PoolAccess.of(ClassParameters.recorded(source));
    PoolAccess to = PoolAccess.of(request.parameters());
    if (!from.volume().equals(to.volume()) || Collections.disjoint(from.servers(), to.servers())) {
      throw ErrorKind.UNSUPPORTED.error(
          "volume %s is on Gluster volume %s of %s, and its clone must be there too",
          source.name(), from.volume(), String.join(", ", from.servers()));
    }
    return to;
  }
}
