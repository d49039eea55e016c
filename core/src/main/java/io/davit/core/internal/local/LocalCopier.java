package io.davit.core.internal.local;

import io.davit.api.CopySource;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.HostFiles;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Copies a volume or a snapshot as it is at one point in time. */
record LocalCopier(Commands commands, HostFiles files, LocalUse use, LocalRemoval removal) {
  private static final String BEGAN = "copyBegan";
  private static final String STARTS = "copyStarts";
  private static final int MAX_STARTS = 10;

  /** The time grows with the number of pieces that an image is in. */
  private static final Duration REFLINK_LIMIT = Duration.ofMinutes(10);

  @Inject
  LocalCopier {}

  /**
   * One try of a copy.
   *
   * @param live empty for a snapshot, which nothing writes to
   */
  record Job(
      Request request,
      Function<String, Optional<String>> recall,
      BiConsumer<String, String> remember,
      LocalVolume source,
      Optional<CopySource> live,
      LocalVolume goal) {}

  /** Makes the goal, with this name and at least this size, or throws how far it has come. */
  LocalFacts copy(Job job, String name, long sizeBytes) {
    LocalFacts source = job.source().requireFacts();
    removal.clearForCreation(job.goal());
    PartialCopy partial = partial(job.goal());
    Optional<String> begun = job.recall().apply(BEGAN).filter(partial::belongsTo);
    Instant takenAt =
        begun.isPresent() && !partial.isDead()
            ? await(job, partial, source, Instant.parse(begun.get()))
            : begin(job, partial, source, sizeBytes);

    LocalVolume draft = partial.draft();
    LocalFacts.Origin origin =
        new LocalFacts.Origin(
            job.source().handle(),
            source.name(),
            takenAt,
            !source.isDirectory() && new LocalImage(commands, files, draft.image()).isBlank());
    long size = source.isDirectory() ? sizeBytes : draft.growImage(sizeBytes);
    LocalFacts facts = new LocalFacts(name, source.kind(), size, Optional.of(origin));
    draft.record(facts);
    draft.requireFacts();
    partial.publish();
    partial.discard(job.request());
    return facts;
  }

  /** Stops and removes what there is of an unfinished copy. */
  void discard(Request request, LocalVolume goal) {
    partial(goal).discard(request);
  }

  private Instant begin(Job job, PartialCopy partial, LocalFacts source, long sizeBytes) {
    partial.reset(job.request(), sizeBytes);
    Path from = realData(job.source(), source);
    Path to = partial.draft().data(source);
    boolean reflinks = hasReflinks(job, source);
    if (reflinks && !source.isDirectory()) {
      Optional<Instant> cut = cut(job, source, from, to);
      if (cut.isPresent()) {
        partial.sync(to);
        return cut.get();
      }
      reflinks = false;
    }
    excludeWriters(job, source);
    int starts = job.recall().apply(STARTS).map(Integer::parseInt).orElse(0);
    if (starts >= MAX_STARTS) {
      throw ErrorKind.FAILED.error(
          "cannot copy %s: the copy was killed %d times before its end", source.name(), starts);
    }
    Instant now = Instant.now();
    job.remember().accept(STARTS, Integer.toString(starts + 1));
    job.remember().accept(BEGAN, now.toString());
    partial.start(now.toString(), from, to, reflinks);
    return await(job, partial, source, now);
  }

  private Instant await(Job job, PartialCopy partial, LocalFacts source, Instant began) {
    excludeWriters(job, source);
    partial.await(job.request(), source.name());
    return began;
  }

  private void excludeWriters(Job job, LocalFacts source) {
    job.live().ifPresent(CopySource::excludeWriters);
    use.requireNoWriter(job.source(), source, job.live().flatMap(CopySource::stagingPath));
  }

  /** Tries with a file that no volume uses, so that nothing is frozen in vain. */
  private boolean hasReflinks(Job job, LocalFacts source) {
    Path probe = job.goal().partial().resolve("probe");
    return reflink(job.source().factsFile(), probe, source.name());
  }

  /** Returns the time of the reflink, or empty if this image can have none. */
  private Optional<Instant> cut(Job job, LocalFacts source, Path from, Path to) {
    AtomicReference<Instant> time = new AtomicReference<>();
    Runnable cut =
        () -> {
          Instant now = Instant.now();
          if (reflink(from, to, source.name())) {
            time.set(now);
          }
        };
    job.live().ifPresentOrElse(live -> live.whileFrozen(cut), cut);
    return Optional.ofNullable(time.get());
  }

  private boolean reflink(Path from, Path to, String source) {
    CommandResult result =
        commands.run(
            Command.of("cp", "--reflink=always", from.toString(), to.toString())
                .withTimeout(REFLINK_LIMIT));
    if (!result.succeeded() && PartialCopy.kindOf(result.stderr()) == ErrorKind.NO_ROOM) {
      throw PartialCopy.failure(source, result.summary());
    }
    return result.succeeded();
  }

  /** An operator may have moved the data away and linked it back. */
  private Path realData(LocalVolume volume, LocalFacts facts) {
    try {
      return volume.data(facts).toRealPath();
    } catch (IOException e) {
      throw files.failure("read", volume.data(facts), e);
    }
  }

  private PartialCopy partial(LocalVolume goal) {
    return new PartialCopy(commands, files, goal);
  }
}
