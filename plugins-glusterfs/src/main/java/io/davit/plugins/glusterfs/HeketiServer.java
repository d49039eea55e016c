package io.davit.plugins.glusterfs;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.StorageException;
import io.davit.api.host.Caches;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** What this process knows of one Heketi server, shared by all calls to it. */
record HeketiServer(
    Semaphore lanes,
    Semaphore scan,
    Map<String, String> namesById,
    Cache<HeketiAccess, List<String>> clusters,
    Cache<String, Boolean> fullClusters,
    Map<String, Duration> jobTimes) {

  /** Heketi's default for jobs in flight. More would only earn a 429 and a wait. */
  private static final int LANES = 8;

  HeketiServer(Caches caches) {
    this(
        new Semaphore(LANES, true),
        new Semaphore(1, true),
        new ConcurrentHashMap<>(),
        caches.create(Duration.ofMinutes(1), 100),
        caches.create(Duration.ofMinutes(1), 1000),
        new ConcurrentHashMap<>());
  }

  /** Does work while it holds a permit, which it waits for until the call's deadline. */
  static <T> T holding(Semaphore permits, Request request, Supplier<T> work) {
    StorageException busy = ErrorKind.BUSY.error("other calls to Heketi took all the time");
    try {
      if (!permits.tryAcquire(request.remaining().toMillis(), TimeUnit.MILLISECONDS)) {
        throw busy;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw busy.withCause(e);
    }
    try {
      return work.get();
    } finally {
      permits.release();
    }
  }
}
