package io.davit.core.internal.host;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.api.host.Locks;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * Keyed locks for all processes of one home. A key is one byte of one file, so no file per key is
 * left behind, and the kernel frees it when its process ends. Threads queue in memory first,
 * because such a lock belongs to the whole process. Threads of two runtimes exclude each other too,
 * since the JDK refuses a second lock on one byte.
 */
public final class FileLocks implements Locks, AutoCloseable {
  static final String FILE_NAME = "locks";

  private static final long POLL_MILLIS = 10;

  private final LockFile file;
  private final CurrentCall calls;
  private final ConcurrentMap<String, Waiters> waiters = new ConcurrentHashMap<>();
  private boolean closed;

  private record Waiters(ReentrantLock lock, int count) {}

  FileLocks(Path file, CurrentCall calls) {
    this.file = LockFile.join(file);
    this.calls = calls;
  }

  /** Opens a home's locks without a runtime. */
  public static FileLocks of(Path home, Duration patience) {
    return new FileLocks(home.resolve(FILE_NAME), new CurrentCall(patience));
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
  public synchronized Optional<FileLock> tryHold(String key) {
    if (closed) {
      throw ErrorKind.UNAVAILABLE.error("the runtime is closed");
    }
    return file.tryLock(Long.parseLong(Names.digest(key, 15), 16));
  }

  public void release(FileLock held) {
    file.unlock(held);
  }

  /** Work that is under way keeps its locks until it ends. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      file.leave();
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
      // The last holder may have mounted or unmounted.
      call.recentTable().forget();
      return work.get();
    } finally {
      release(held.get());
    }
  }

  public static StorageException busy(String key) {
    return ErrorKind.BUSY.error("other work on %s has not ended: try again", key);
  }
}
