package io.davit.crash;

import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Ends a process at one moment, as SIGKILL would.
 *
 * <p>A thread cannot be ended without its {@code finally} blocks, so they run, but to no effect:
 * from then on every service refuses, and {@link #disk} holds the files as they were at that
 * moment, to be put back once the runtime has unwound.
 */
final class Kill extends Moments {
  private final Path folder;
  private final int fatalMoment;
  private @Nullable DiskImage disk;

  /** Not an exception, so that no loop takes it as a reason to try again. */
  private static final class Dead extends Error {
    private static final long serialVersionUID = 1L;
  }

  Kill(Path folder, int fatalMoment) {
    this.folder = folder;
    this.fatalMoment = fatalMoment;
  }

  @Override
  synchronized void reach(int number, String label, boolean worldMayDiffer) {
    if (number == fatalMoment) {
      disk = DiskImage.of(folder);
    }
    if (disk != null) {
      throw new Dead();
    }
  }

  /** Returns the files as the kill left them; empty if the moment never came. */
  synchronized Optional<DiskImage> disk() {
    return Optional.ofNullable(disk);
  }
}
