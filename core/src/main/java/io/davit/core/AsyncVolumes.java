package io.davit.core;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The changing calls of {@link Volumes}, run in the background. A future fails with the {@link
 * StorageException} that the plain call would throw. Davit implements this interface, which may
 * gain default methods.
 *
 * <p><b>Cancelling</b> a future that is returned here interrupts its work; cancelling one derived
 * from it does not. The outcome is then unknown. The work keeps its locks until it really ends, so
 * it is safe to repeat the call at once.
 *
 * <p>Each plugin has a queue of its own. Time in it counts towards the deadline, and a call that
 * never leaves it fails with {@link ErrorKind#BUSY}. {@link Davit#close} completes every future.
 */
public interface AsyncVolumes {
  /** See {@link Volumes#provision(VolumeSpec)}. */
  CompletableFuture<Volume> provision(VolumeSpec spec);

  /** See {@link Volumes#abandon(VolumeSpec)}. */
  CompletableFuture<@Nullable Void> abandon(VolumeSpec spec);

  /** See {@link Volumes#grow}. */
  CompletableFuture<Volume> grow(Volume volume, long sizeBytes);

  /** See {@link Volumes#delete}. */
  CompletableFuture<@Nullable Void> delete(Volume volume);

  /** See {@link Volumes#mount(Volume, Path)}. */
  default CompletableFuture<@Nullable Void> mount(Volume volume, Path target) {
    return mount(volume, target, MountOptions.defaults());
  }

  /** See {@link Volumes#mount(Volume, Path, MountOptions)}. */
  CompletableFuture<@Nullable Void> mount(Volume volume, Path target, MountOptions options);

  /** See {@link Node#unmount}. */
  CompletableFuture<Unmounted> unmount(Path target);

  /**
   * Runs any other call, such as an attach, or several calls that are to be cancelled as one.
   *
   * @param plugin the plugin in whose queue it waits
   * @param work makes its calls on the view that it is given
   */
  <T extends @Nullable Object> CompletableFuture<T> submit(
      String plugin, Function<Volumes, T> work);
}
