package io.davit.plugins.azurefile.copy;

import io.davit.api.Backoff;
import io.davit.api.CopyInProgressException;
import io.davit.api.ProvisionRequest;
import io.davit.api.StorageException;
import io.davit.plugins.azurefile.copy.Job.Stage;
import io.davit.plugins.azurefile.model.Tree;
import io.davit.plugins.azurefile.model.TreeCopier;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One call's slice of a copy. The calling thread walks the source depth first, makes the
 * directories, and opens a job for each file and directory. Workers then take one step of every
 * job, and the walk goes on when there is room for more. The {@link Cursor} is stored at the end of
 * the slice, so a crash repeats at most that slice.
 */
public final class TreeCopy {
  private static final String CURSOR = "v1.copy";

  private final TreeCopier copier;
  private final ProvisionRequest request;
  private final String prefix;
  private final Cursor cursor;
  private final long end;

  /**
   * Goes on from the request's cursor.
   *
   * @param run differs each time that the target is made, so that a cursor fits only its own
   */
  public TreeCopy(TreeCopier copier, ProvisionRequest request, String run, Pace pace) {
    this.copier = copier;
    this.request = request;
    prefix = run + " ";
    cursor =
        request
            .recall(CURSOR)
            .filter(text -> text.startsWith(prefix))
            .map(text -> Cursor.decode(text.substring(prefix.length())))
            .orElseGet(Cursor::atStart);
    Duration slice = Collections.min(List.of(pace.slice(), request.remaining().dividedBy(2)));
    end = System.nanoTime() + slice.toNanos();
  }

  /**
   * Returns only if the target is whole.
   *
   * @throws CopyInProgressException if it is not yet. The total is known once the walk has ended
   */
  public void advance() {
    try (Workers workers = new Workers()) {
      work(workers);
    } catch (StorageException e) {
      if (!Thread.currentThread().isInterrupted()) {
        save();
      }
      throw e;
    }
    if (!cursor.isAtEnd()) {
      save();
      throw new CopyInProgressException(
          cursor.doneBytes(), cursor.levels.isEmpty() ? cursor.foundBytes : 0);
    }
  }

  private void work(Workers workers) {
    Backoff backoff = Backoff.jittered(request);
    step(pending(), workers);
    do {
      walk();
      List<Job> ready = ready();
      if (!ready.isEmpty()) {
        step(ready, workers);
      } else if (!cursor.isAtEnd() && hasTime()) {
        // Waiting here spares Resource Manager the reads with which each call begins.
        request.pause(Collections.min(List.of(backoff.next(), request.remaining().dividedBy(4))));
        if (step(pending(), workers)) {
          backoff = Backoff.jittered(request);
        }
      }
    } while (!cursor.isAtEnd() && hasTime());
  }

  private void walk() {
    while (cursor.canWalk()) {
      Level level = cursor.levels.get(cursor.levels.size() - 1);
      String directory = cursor.directory();
      Optional<TreeCopier.Entry> entry = level.peek(copier, directory);
      if (entry.isEmpty()) {
        cursor.levels.remove(level);
        cursor.jobs.add(new Job(Stage.DIRECTORY, directory, 0));
        continue;
      }
      String path = Tree.join(directory, entry.get().name());
      if (entry.get().directory()) {
        copier.createDirectory(path);
        cursor.levels.add(new Level(entry.get().name(), "", 0));
      } else {
        cursor.jobs.add(new Job(Stage.START, path, entry.get().bytes()));
        cursor.foundBytes += entry.get().bytes();
      }
      level.passed++;
      if (!hasTime()) {
        return;
      }
    }
  }

  private List<Job> pending() {
    return cursor.jobs.stream().filter(job -> job.stage() == Stage.POLL).toList();
  }

  private List<Job> ready() {
    return cursor.jobs.stream()
        .filter(job -> job.stage() != Stage.POLL && cursor.jobs.stream().noneMatch(job::waitsFor))
        .toList();
  }

  /** Takes a step of each job, and returns whether any has ended. */
  private boolean step(List<Job> jobs, Workers workers) {
    Map<Job, Optional<Job>> remains = new ConcurrentHashMap<>();
    AtomicInteger begun = new AtomicInteger();
    List<Runnable> tasks =
        jobs.stream()
            .<Runnable>map(
                job ->
                    () -> {
                      // Slow steps must not carry the call far beyond its slice.
                      if (begun.getAndIncrement() < Workers.THREADS || hasTime()) {
                        remains.put(job, job.advance(copier));
                      }
                    })
            .toList();
    try {
      workers.run(tasks);
    } finally {
      // Those that took a step go to the back, so that none is left out for long.
      for (Job job : jobs) {
        Optional<Job> rest = remains.get(job);
        if (rest != null) {
          cursor.jobs.remove(job);
          rest.ifPresent(cursor.jobs::add);
        }
      }
    }
    return remains.containsValue(Optional.empty());
  }

  private boolean hasTime() {
    return end - System.nanoTime() > 0;
  }

  private void save() {
    request.remember(CURSOR, prefix + cursor.encode());
  }
}
