package io.davit.core.internal.catalog;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets the transactions of several threads share one commit, and so one sync of the disk.
 *
 * <p>Threads queue their work and take turns. One whose work is still queued at its turn commits
 * all that is queued. If that fails, nothing is stored, and each thread runs its own work alone. So
 * no call returns before its work is durable, and none fails because of another.
 */
final class SharedCommits {
  private final Catalog catalog;
  private final BlockingQueue<Job<?>> queued = new LinkedBlockingQueue<>();

  /** Fair, so that the threads of a commit return before the next one begins. */
  private final Lock turn = new ReentrantLock(true);

  SharedCommits(Catalog catalog) {
    this.catalog = catalog;
  }

  /** Does all of the work or none. It may run on another thread, and again after a rollback. */
  <T> T transaction(Supplier<T> work) {
    Job<T> job = new Job<>(work);
    queued.add(job);
    turn.lock();
    try {
      if (queued.contains(job)) {
        commitQueued();
      }
    } finally {
      turn.unlock();
    }
    return job.committed ? requireNonNull(job.result) : catalog.transaction(work);
  }

  private void commitQueued() {
    List<Job<?>> jobs = new ArrayList<>();
    queued.drainTo(jobs);
    try {
      catalog.atomically(() -> jobs.forEach(Job::run));
      jobs.forEach(job -> job.committed = true);
    } catch (RuntimeException e) {
      // With several, running each alone shows whose failure it is.
      if (jobs.size() == 1) {
        throw e;
      }
    }
  }

  /** Its fields are written only during a turn. */
  private static final class Job<T> {
    private final Supplier<T> work;
    private @Nullable T result;
    private boolean committed;

    Job(Supplier<T> work) {
      this.work = work;
    }

    void run() {
      result = work.get();
    }
  }
}
