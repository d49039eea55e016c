package io.davit.core.internal.calls;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.host.CurrentCall;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * Lets only so many calls run in each plugin at once.
 *
 * <p>A call needs a place and, often, a lock, and never waits for one while it holds the other. If
 * it held a place, callers of one hung volume would use up the plugin's places. If it held the
 * lock, a running call that needs that lock next would deadlock with it.
 *
 * <p>A call made from inside another, as by a listener or a source of Secrets, needs no place: the
 * outer call holds one and is waiting for it.
 */
final class CallLimit {
  private final OptionalInt limit;

  /** By id, so that two versions of a plugin share their places during an upgrade. */
  private final Map<String, Semaphore> places = new ConcurrentHashMap<>();

  // One per runtime, so that two runtimes share nothing.
  @SuppressWarnings("ThreadLocalUsage")
  private final ThreadLocal<Boolean> insideCall = new ThreadLocal<>();

  CallLimit(OptionalInt limit) {
    this.limit = limit;
  }

  /** Returns whether a call that this thread makes now needs a place. */
  boolean applies() {
    return limit.isPresent() && insideCall.get() == null;
  }

  /** Runs work under its lock, with no place. */
  <T> T runWithoutPlace(PluginCall call, Optional<String> lock, Supplier<T> work) {
    return locked(call, lock, () -> inside(work));
  }

  /** Runs work under its lock, in a place that it keeps until it really ends. */
  <T> T run(PluginCall call, Optional<String> lock, Supplier<T> work) {
    Semaphore free =
        places.computeIfAbsent(call.plugin().id(), id -> new Semaphore(limit.orElseThrow(), true));
    Optional<T> result = Optional.empty();
    while (result.isEmpty()) {
      awaitPlace(call, free);
      result = thenRelease(free, () -> ifUnlocked(call, lock, work));
      if (result.isEmpty()) {
        result =
            locked(
                call,
                lock,
                () ->
                    free.tryAcquire()
                        ? thenRelease(free, () -> Optional.of(inside(work)))
                        : Optional.<T>empty());
      }
    }
    return result.get();
  }

  private void awaitPlace(PluginCall call, Semaphore free) {
    try {
      if (!free.tryAcquire(call.scope().remaining().toNanos(), TimeUnit.NANOSECONDS)) {
        throw ErrorKind.BUSY.error(
            "plugin %s is at its limit of calls at once (%d), so this one never began: try again",
            call.plugin().id(), limit.orElseThrow());
      }
    } catch (InterruptedException e) {
      throw CallScope.interrupted();
    }
  }

  /** Runs the work only if its lock can be had without waiting. */
  private <T> Optional<T> ifUnlocked(PluginCall call, Optional<String> lock, Supplier<T> work) {
    CurrentCall calls = call.host().calls();
    AtomicBoolean hadLock = new AtomicBoolean();
    Supplier<T> inOwnScope =
        () -> {
          hadLock.set(true);
          return calls.during(call.scope(), () -> inside(work));
        };
    try {
      return Optional.of(
          calls.during(
              new CallScope(Duration.ZERO, call.scope()::notice),
              () -> underLock(call, lock, inOwnScope)));
    } catch (StorageException e) {
      if (hadLock.get() || e.kind() != ErrorKind.BUSY) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private <T> T inside(Supplier<T> work) {
    insideCall.set(true);
    try {
      return work.get();
    } finally {
      insideCall.remove();
    }
  }

  private static <T> T thenRelease(Semaphore free, Supplier<T> work) {
    try {
      return work.get();
    } finally {
      free.release();
    }
  }

  private static <T> T locked(PluginCall call, Optional<String> lock, Supplier<T> work) {
    return call.host().calls().during(call.scope(), () -> underLock(call, lock, work));
  }

  private static <T> T underLock(PluginCall call, Optional<String> lock, Supplier<T> work) {
    return lock.isPresent() ? call.host().locks().call(lock.get(), work) : work.get();
  }
}
