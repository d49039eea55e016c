package io.davit.core.internal.catalog;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.PluginInfo;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Capability;
import io.davit.core.MountOptions;
import io.davit.core.Volumes;
import io.davit.core.internal.calls.UserMountOptions;
import io.davit.core.internal.catalog.Transfers.Transfer;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.lifecycle.FailureRules;
import io.davit.core.internal.mirror.LocalPass;
import io.davit.core.internal.mirror.Pass;
import io.davit.core.internal.mirror.PassOutput;
import io.davit.core.internal.mirror.PassProgress;
import io.davit.core.internal.mirror.PassResult;
import io.davit.core.internal.node.VolumeMounts;
import io.davit.core.internal.support.Threads;
import io.davit.core.internal.volumes.RoutedVolumes;
import io.davit.core.moves.RollbackOptions;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** Runs the passes of one copy from a volume to another, through mounts of its own. */
final class VolumeMirror implements AutoCloseable {
  static final Duration USUAL_TIMEOUT = RollbackOptions.defaults().timeout();

  private static final long LOOK_MILLIS = 200;

  private final Volumes view;
  private final VolumeMounts mounts;
  private final Consumer<String> notices;
  private final boolean privileged;
  private final Duration timeout;
  private final Transfer from;
  private final Transfer to;
  private boolean keepsSource;

  /** Takes how long a pass may make no progress. */
  VolumeMirror(CatalogVolumes volumes, Consumer<String> notices, Duration timeout) {
    Set<String> told = ConcurrentHashMap.newKeySet();
    this.notices =
        line -> {
          if (told.add(line)) {
            notices.accept(line);
          }
        };
    this.timeout = timeout;
    view = volumes.runtime().withNotices(this.notices);
    mounts = VolumeMounts.of(volumes.runtime());
    privileged = RoutedVolumes.hostOf(volumes.runtime()).privileged();
    Transfers transfers = new Transfers(volumes, notices);
    from = transfers.beginCopy();
    try {
      to = transfers.beginCopy();
    } catch (StorageException failure) {
      from.close();
      throw failure;
    }
  }

  static boolean canMount(CatalogVolumes volumes, Volume source) {
    return volumes
        .runtime()
        .findPlugin(source.driver())
        .filter(plugin -> plugin.capabilities().contains(Capability.MOUNT))
        .isPresent();
  }

  /** Returns how much a file system holds. It writes nothing. */
  long measure(Volume source) {
    mountForReading(source);
    return run(Pass.measuring(source.volumeMode()), progress -> {}, () -> {}).usedBytes();
  }

  void mountSource(Volume source) {
    if (keepsSource) {
      return;
    }
    try {
      mountForReading(source);
    } catch (StorageException failure) {
      if (!privileged
          || source.volumeMode() == VolumeMode.BLOCK
          || FailureRules.mayStillHappen(failure.kind())) {
        throw failure;
      }
      // Only a writer formats a disk that was never used, or replays the journal of one that
      // crashed.
      view.mount(source, from.target(), MountOptions.defaults());
      unmountSource();
      mountForReading(source);
    }
  }

  /**
   * Unmounts a share, whose cache could hide from the last pass what another node has written. A
   * disk has no such writer, and its warm cache shortens the pause.
   */
  void unmountSourceIfShared() {
    keepsSource = mounts.isOnDevice(from.target());
    if (!keepsSource) {
      unmountSource();
    }
  }

  private void unmountSource() {
    view.unmount(from.target());
  }

  /** Mounts the target for writing, even if its users will only read. */
  void mountTarget(Volume target, PluginInfo plugin) {
    Volume.Builder writable =
        target.toBuilder()
            .mountOptions(
                UserMountOptions.split(target.mountOptions()).stream()
                    .filter(option -> !option.equals("ro"))
                    .toList());
    if (target.accessModes().equals(Set.of(AccessMode.READ_ONLY_MANY))) {
      writable.accessModes(Set.of(ClaimCreation.preferredOf(plugin.accessModes())));
    }
    view.mount(writable.build(), to.target(), MountOptions.defaults());
  }

  void unmountTarget() {
    view.unmount(to.target());
  }

  /** Unmounts both volumes. Unlike {@link #close}, it fails if that does. */
  void unmount() {
    if (!keepsSource) {
      unmountTarget();
      unmountSource();
      return;
    }
    // Freeing the source's cache takes a while, and the application is waiting.
    CompletableFuture<Void> source =
        CompletableFuture.runAsync(
            this::unmountSource, task -> Threads.named("unmount").newThread(task).start());
    try {
      unmountTarget();
    } finally {
      source.exceptionally(failure -> null).join();
    }
    if (source.isCompletedExceptionally()) {
      // Again, to fail on this thread and with the cause.
      unmountSource();
    }
  }

  /**
   * Runs one pass.
   *
   * @param stillWanted is run now and then, and ends the pass by throwing
   */
  PassResult run(Pass pass, Consumer<PassProgress> progress, Runnable stillWanted) {
    requireMounts(pass);
    PassResult result = await(pass, progress, stillWanted);
    requireMounts(pass);
    return result;
  }

  /** To a pass, the bare mount point that umount leaves looks like an empty volume. */
  private void requireMounts(Pass pass) {
    requireMount(from, "old");
    if (pass.purpose() != Pass.Purpose.MEASURE) {
      requireMount(to, "new");
    }
  }

  private void requireMount(Transfer side, String which) {
    if (!mounts.isMountedAt(side.target())) {
      throw ErrorKind.UNAVAILABLE.error("the %s volume was unmounted during the copy", which);
    }
  }

  private PassResult await(Pass pass, Consumer<PassProgress> progress, Runnable stillWanted) {
    LocalPass local = new LocalPass(from.target(), to.target(), from.scratch(), timeout);
    FutureTask<PassResult> task =
        new FutureTask<>(() -> local.run(pass, new PassOutput(progress, notices)));
    CompletableFuture<Boolean> ended = new CompletableFuture<>();
    Threads.named("pass")
        .newThread(
            () -> {
              task.run();
              ended.complete(true);
            })
        .start();
    try {
      while (true) {
        try {
          return task.get(LOOK_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException running) {
          stillWanted.run();
        }
      }
    } catch (InterruptedException e) {
      throw CallScope.interrupted();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException failure
          ? failure
          : new IllegalStateException(e);
    } finally {
      task.cancel(true);
      // Nothing can be unmounted until the pass has let go.
      ended.join();
    }
  }

  /** The source comes first, since the target's server may be gone. */
  @Override
  public void close() {
    try (to) {
      from.close();
    }
  }

  private void mountForReading(Volume source) {
    // Without root a mount is a link, which cannot be read-only.
    view.mount(source, from.target(), MountOptions.defaults().withReadOnly(privileged));
  }
}
