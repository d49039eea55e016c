package io.davit.core.internal.host;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.api.host.Locks;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * Keyed locks for all processes of one home. A key is one byte of one file, so no file per key is
 * left behind, and the kernel frees it when its process ends. Threads queue in memory first,
 * because such a lock belongs to the whole process.
 */
public final class FileLocks implements Locks, AutoCloseable {
  private static final long POLL_MILLIS = 10;

  private final Path file;
  private final FileChannel channel;
  private final CurrentCall calls;
  private final ConcurrentMap<String, Waiters> waiters = new ConcurrentHashMap<>();

  private record Waiters(ReentrantLock lock, int count) {}

  FileLocks(Path file, CurrentCall calls) {
    this.file = file;
    this.calls = calls;
    try {
      channel =
          FileChannel.open(
              file,
              Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    } catch (IOException e) {
      throw PrivateFiles.failure("open", file, e);
    }
  }

  @Override
  public <T> T call(String key, Supplier<T> work) {
    CallScope call = calls.get();
    ReentrantLock lock = join(key);
    try {
      if (!lock.tryLock(call.remaining().toNanos(), TimeUnit.NANOSECONDS)) {
        throw busy(key);
      }
      try {
        return lock.getHoldCount() > 1 ? work.get() : acrossProcesses(key, call, work);
      } finally {
        lock.unlock();
      }
    } catch (InterruptedException e) {
      throw CallScope.interrupted();
    } finally {
      waiters.computeIfPresent(
          key, (k, old) -> old.count == 1 ? null : new Waiters(old.lock, old.count - 1));
    }
  }

  /** Takes a lock that no thread owns, unless it is taken. */
  public Optional<FileLock> tryHold(String key) {
    try {
      return Optional.ofNullable(
          channel.tryLock(Long.parseLong(Names.digest(key, 15), 16), 1, false));
    } catch (OverlappingFileLockException e) {
      return Optional.empty();
    } catch (IOException e) {
      throw PrivateFiles.failure("lock", file, e);
    }
  }

  public void release(FileLock held) {
    try {
      if (held.isValid()) {
        held.release();
      }
    } catch (IOException e) {
      throw PrivateFiles.failure("unlock", file, e);
    }
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException e) {
      throw PrivateFiles.failure("close", file, e);
    }
  }

  private ReentrantLock join(String key) {
    return waiters.merge(
            key,
            new Waiters(new ReentrantLock(true), 1),
            (old, fresh) -> new Waiters(old.lock, old.count + 1))
        .lock;
  }

  // Polls, because an interrupt during a blocking lock() would close the channel and free every
  // key.
  private <T> T acrossProcesses(String key, CallScope call, Supplier<T> work)
      throws InterruptedException {
    Optional<FileLock> held = tryHold(key);
    while (held.isEmpty()) {
      if (call.remaining().isZero()) {
        throw busy(key);
      }
      Thread.sleep(POLL_MILLIS);
      held = tryHold(key);
    }
    try {
      return work.get();
    } finally {
      release(held.get());
    }
  }

  public static StorageException busy(String key) {
    return ErrorKind.BUSY.error("other work on %s has not ended: try again", key);
  }
}
