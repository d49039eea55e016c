package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.LeaseObject;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.support.Threads;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Competes for the Lease. The client's own elector compares the clocks of different machines, and
 * cannot say whether the Lease still holds at the moment of a call. This one times everything on
 * the local monotonic clock: a leader gives up after two thirds of the Lease's duration without a
 * renewal, and a rival waits for all of it.
 */
final class LeaderElection implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LeaderElection.class);

  private final ClusterApi api;
  private final String namespace;
  private final String identity;
  private final Duration duration;
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(Threads.named("controller-lease"));
  private volatile @Nullable Term term;
  private volatile boolean inTouch;
  private String seenVersion = "";
  private long seenAt;

  /** One unbroken hold on the Lease. Once over, it never resumes. */
  static final class Term {
    private long until;
    private boolean over;

    private Term(long until) {
      this.until = until;
    }

    synchronized boolean holds() {
      over |= System.nanoTime() - until >= 0;
      return !over;
    }

    synchronized void end() {
      over = true;
    }

    void require() {
      if (!holds()) {
        throw notLeading();
      }
    }

    private synchronized boolean extend(long nanoTime) {
      if (holds()) {
        until = nanoTime;
      }
      return !over;
    }
  }

  LeaderElection(ClusterApi api, String namespace, String identity, Duration duration) {
    this.api = api;
    this.namespace = namespace;
    this.identity = identity;
    this.duration = duration;
  }

  static StorageException notLeading() {
    return ErrorKind.UNAVAILABLE.error("this controller is no longer the leader");
  }

  /** Makes the first try here, so that a missing namespace or right fails the start. */
  void start() {
    compete();
    long pause = duration.toMillis() * 2 / 15;
    Future<?> unused =
        thread.scheduleWithFixedDelay(this::competeQuietly, pause, pause, TimeUnit.MILLISECONDS);
  }

  Optional<Term> term() {
    return Optional.ofNullable(term).filter(Term::holds);
  }

  /** Returns whether the last try reached the API server. */
  boolean isInTouch() {
    return inTouch;
  }

  private void competeQuietly() {
    try {
      compete();
    } catch (RuntimeException e) {
      if (inTouch && !thread.isShutdown()) {
        LOG.warn("cannot reach the Lease: {}", EventRecorder.forOperator(e));
      }
      inTouch = false;
    }
  }

  private void compete() {
    long began = System.nanoTime();
    Optional<ObjectNode> found = api.find(ApiResource.LEASE, namespace, WellKnownNames.LEASE);
    LeaseObject lease =
        new LeaseObject(
            found.orElseGet(() -> ApiResource.LEASE.object(namespace, WellKnownNames.LEASE)));
    inTouch = true;
    if (!lease.holder().equals(identity)) {
      term().ifPresent(Term::end);
      if (!isFree(lease, found.isPresent())) {
        return;
      }
      lease.acquire(identity);
    }
    lease.renew(duration);
    try {
      ObjectNode written =
          found.isPresent()
              ? api.update(ApiResource.LEASE, lease.json())
              : api.create(ApiResource.LEASE, lease.json());
      see(Meta.version(written));
    } catch (StorageException e) {
      if (e instanceof ClusterApi.Conflict || e.kind() == ErrorKind.ALREADY_EXISTS) {
        return;
      }
      throw e;
    }
    long until = began + duration.toNanos() * 2 / 3;
    if (term().filter(held -> held.extend(until)).isEmpty()) {
      term = new Term(until);
    }
  }

  private boolean isFree(LeaseObject lease, boolean exists) {
    // A Lease that someone has deleted may have had a holder who does not know yet.
    if (exists ? lease.holder().isEmpty() : seenVersion.isEmpty()) {
      return true;
    }
    if (exists && !Meta.version(lease.json()).equals(seenVersion)) {
      see(Meta.version(lease.json()));
    }
    return System.nanoTime() - seenAt > lease.duration(duration).toNanos();
  }

  private void see(String version) {
    seenVersion = version;
    seenAt = System.nanoTime();
  }

  /** Hands the Lease back, so that a standby need not wait. Work must have stopped. */
  @Override
  public void close() {
    // Let a renewal in progress finish. Interrupting it would look like a lost connection, and the
    // Lease would then not be released.
    thread.shutdown();
    try {
      if (thread.awaitTermination(2, TimeUnit.SECONDS) && inTouch && term().isPresent()) {
        release();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (StorageException e) {
      LOG.warn("the Lease is left to expire: {}", EventRecorder.forOperator(e));
    }
    thread.shutdownNow();
    term().ifPresent(Term::end);
  }

  private void release() {
    api.find(ApiResource.LEASE, namespace, WellKnownNames.LEASE)
        .map(LeaseObject::new)
        .filter(lease -> lease.holder().equals(identity))
        .ifPresent(
            lease -> {
              lease.release();
              api.update(ApiResource.LEASE, lease.json());
            });
  }
}
