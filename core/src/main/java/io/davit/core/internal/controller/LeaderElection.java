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
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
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
  private static final Duration STUCK_AFTER = Duration.ofMinutes(1);

  /** How long a stop waits for a try, which is longer than a request's default time-out. */
  private static final Duration LAST_TRY = Duration.ofSeconds(4);

  private final ClusterApi api;
  private final String namespace;
  private final String identity;
  private final Duration duration;
  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(1, Threads.named("controller-lease"));
  private final boolean hasRsync =
      Stream.of(System.getenv().getOrDefault("PATH", "").split(":"))
          .anyMatch(folder -> Files.isExecutable(Path.of(folder, "rsync")));
  private volatile @Nullable Term term;
  private volatile boolean inTouch;
  private volatile long triedAt = System.nanoTime();
  private @Nullable ObjectNode written;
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
    thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  static StorageException notLeading() {
    return ErrorKind.UNAVAILABLE.error("this controller is no longer the leader");
  }

  /**
   * Makes the first try here, so that a missing namespace or right fails the start.
   *
   * @param patient a client whose time-out and retries allow for a process that is still starting
   */
  void start(ClusterApi patient) {
    compete(patient);
    inTouch = true;
    // This opens the Lease's own connection while the term has time to spare.
    tryAgainAfter(Duration.ZERO);
  }

  Optional<Term> term() {
    return Optional.ofNullable(term).filter(Term::holds);
  }

  /** Returns whether the last try reached the API server. */
  boolean isInTouch() {
    return inTouch;
  }

  /** Returns false if the tries have stopped, though each has a time-out. */
  boolean isTrying() {
    return System.nanoTime() - triedAt < duration.plus(STUCK_AFTER).toNanos();
  }

  private void tryAgainAfter(Duration pause) {
    triedAt = System.nanoTime();
    Future<?> unused = thread.schedule(this::competeQuietly, pause.toNanos(), TimeUnit.NANOSECONDS);
  }

  private void competeQuietly() {
    try {
      compete(api);
      if (!inTouch) {
        LOG.info("the Lease can be reached again");
      }
      inTouch = true;
    } catch (RuntimeException e) {
      if (inTouch && !thread.isShutdown()) {
        LOG.warn("cannot reach the Lease: {}", EventRecorder.forOperator(e));
      }
      inTouch = false;
    }
    if (!thread.isShutdown()) {
      Duration pause = duration.multipliedBy(2).dividedBy(15);
      tryAgainAfter(inTouch ? pause : pause.dividedBy(4));
    }
  }

  private void compete(ClusterApi client) {
    // A leader needs only one request: the write fails if anyone else has written since.
    ObjectNode own = written;
    if (own != null && write(client, new LeaseObject(own), true)) {
      return;
    }
    Optional<ObjectNode> found = client.find(ApiResource.LEASE, namespace, WellKnownNames.LEASE);
    LeaseObject lease =
        new LeaseObject(
            found.orElseGet(() -> ApiResource.LEASE.object(namespace, WellKnownNames.LEASE)));
    if (!lease.holder().equals(identity)) {
      term().ifPresent(Term::end);
      if (!isFree(lease, found.isPresent())) {
        return;
      }
      lease.acquire(identity);
    }
    write(client, lease, found.isPresent());
  }

  /** Renews the Lease and the term, or returns false if the Lease has changed since it was read. */
  private boolean write(ClusterApi client, LeaseObject lease, boolean exists) {
    long began = System.nanoTime();
    lease.renew(duration);
    lease.json().withObject("/metadata/annotations").put(WellKnownNames.HAS_RSYNC, "" + hasRsync);
    written = null;
    try {
      written =
          exists
              ? client.update(ApiResource.LEASE, lease.json())
              : client.create(ApiResource.LEASE, lease.json());
      see(Meta.version(written));
    } catch (StorageException e) {
      if (e instanceof ClusterApi.Conflict
          || e.kind() == (exists ? ErrorKind.NOT_FOUND : ErrorKind.ALREADY_EXISTS)) {
        return false;
      }
      throw e;
    }
    long until = began + duration.toNanos() * 2 / 3;
    if (term().filter(held -> held.extend(until)).isEmpty()) {
      term = new Term(until);
    }
    return true;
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
    // Let a try in progress finish, or it could take the Lease again after the release.
    thread.shutdown();
    try {
      boolean idle = thread.awaitTermination(LAST_TRY.toMillis(), TimeUnit.MILLISECONDS);
      // Even a term that is over may have left this controller's name on the Lease.
      if (idle && term != null) {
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
