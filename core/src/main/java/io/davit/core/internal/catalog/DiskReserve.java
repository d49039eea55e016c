package io.davit.core.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.host.FileLocks;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/**
 * Room that is set aside so that a delete, which is recorded before it frees anything, can be
 * recorded on a full disk.
 *
 * <p>Room that is freed can be taken by whatever filled the disk, and on ext4 it may go to root's
 * share. So the <i>reserve</i> is never freed. It is a file of zeros that is lent to SQLite, by a
 * hard link, as its write-ahead log: SQLite takes zeros for an empty log, and overwrites them in
 * place. The <i>spare</i> is freed when that cannot help, as when another process has a log open.
 */
final class DiskReserve {
  private static final int RESERVE_BYTES = 1024 * 1024;
  private static final int SPARE_BYTES = 256 * 1024;
  private static final int LOG_HEADER_BYTES = 32;

  private final Path home;
  private final Path log;
  private final Path reserve;
  private final Path spare;

  DiskReserve(Path catalog) {
    home = requireNonNull(catalog.getParent());
    log = Path.of(catalog + "-wal");
    reserve = Path.of(catalog + "-reserve");
    spare = Path.of(catalog + "-spare");
  }

  /** Sets aside whatever is missing. */
  void replenish() {
    if (reserve.toFile().length() < RESERVE_BYTES) {
      PrivateFiles.write(reserve, new byte[RESERVE_BYTES]);
    }
    if (spare.toFile().length() < SPARE_BYTES) {
      PrivateFiles.write(spare, noise());
    }
  }

  /** Tries a write, since the count of free blocks knows nothing of quotas or inodes. */
  boolean isDiskFull() {
    Path probe = home.resolve("." + UUID.randomUUID());
    try (OutputStream out =
        Files.newOutputStream(
            probe, StandardOpenOption.CREATE_NEW, StandardOpenOption.DELETE_ON_CLOSE)) {
      out.write(noise());
      return false;
    } catch (IOException e) {
      return PrivateFiles.failure("write", probe, e).kind() == ErrorKind.NO_ROOM;
    }
  }

  /** Runs work that may call {@link #lend}, in one process at a time. */
  <T> T use(Supplier<T> work) {
    try (FileLocks locks = FileLocks.of(home, Database.PATIENCE)) {
      return locks.call(
          "the catalog's reserve",
          () -> {
            try {
              return work.get();
            } finally {
              // The pages of a Secret must not linger.
              wipe();
            }
          });
    }
  }

  /** Wipes what a process left that was killed within {@link #use}, unless it is still the log. */
  void wipeLeftovers() {
    try (RandomAccessFile file = new RandomAccessFile(reserve.toFile(), "r")) {
      if (file.readInt() != 0 && isIdle()) {
        // The lock keeps another process from lending it meanwhile.
        use(this::wipe);
      }
    } catch (IOException | StorageException e) {
      LoggerFactory.getLogger(DiskReserve.class).debug("not wiped: {}", e.getMessage());
    }
  }

  /** Makes the reserve SQLite's log, unless there is a log. */
  void lend() {
    try {
      if (wipe()) {
        Files.createLink(log, reserve);
      }
    } catch (IOException notLent) {
      // Not fatal: the caller tries the existing log, and then frees the spare.
    }
  }

  boolean isLent() {
    try {
      return Files.isSameFile(log, reserve);
    } catch (IOException eitherIsMissing) {
      return false;
    }
  }

  /** Returns whether there was a spare to free. */
  boolean freeSpare() {
    return spare.toFile().delete();
  }

  private boolean isIdle() throws IOException {
    return (Integer) Files.getAttribute(reserve, "unix:nlink") == 1;
  }

  /** Returns whether the reserve is idle and blank. Old frames in it would be replayed. */
  private boolean wipe() {
    try {
      if (!isIdle()) {
        return false;
      }
      try (RandomAccessFile file = new RandomAccessFile(reserve.toFile(), "rw")) {
        if (file.readInt() != 0) {
          // In case of a power cut: sync the removal of the log first, so that a half-wiped
          // reserve is not replayed, and zero the header last, so that it is not taken for blank.
          PrivateFiles.sync(home);
          file.seek(LOG_HEADER_BYTES);
          file.write(new byte[Math.toIntExact(file.length() - LOG_HEADER_BYTES)]);
          file.getFD().sync();
          file.seek(0);
          file.write(new byte[LOG_HEADER_BYTES]);
          file.getFD().sync();
        }
      }
      return true;
    } catch (IOException missingOrUnwritable) {
      return false;
    }
  }

  /** Zeros take no room on a file system that compresses. */
  private static byte[] noise() {
    byte[] bytes = new byte[SPARE_BYTES];
    ThreadLocalRandom.current().nextBytes(bytes);
    return bytes;
  }
}
