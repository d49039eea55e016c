package io.davit.plugins.iscsi.pool;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.plugins.iscsi.pool.CopyStatus.State;
import io.davit.plugins.iscsi.pool.Pool.Survey;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;

/**
 * The copy of an original's file that is to become the disk {@code id} of a pool on the same host.
 *
 * <p>It is a reflink if the file system makes one, and otherwise the work of a process that runs on
 * the host by itself. All its state is in the files that {@code copies.sh} describes, so any try
 * can go on from any step. It gets its record only when it is whole and synced, and its final name
 * after that.
 */
record CopyJob(Pool pool, String id, Original original) {
  /** What an intent remembers before its copy first changes the host. */
  static final String BEGUN = "copying";

  /** How often an intent has started the host's process. */
  private static final String STARTS = "copyStarts";

  private static final int MAX_STARTS = 10;

  /** A small copy ends within the try that starts it. */
  private static final String WAIT_SECONDS = "1";

  /** The choices of the intent that a copy is made under. */
  record Notes(Function<String, Optional<String>> recall, BiConsumer<String, String> remember) {
    private void begun() {
      remember.accept(BEGUN, "true");
    }
  }

  /** Returns the record without the holds of copies that have ended, or fails if one has not. */
  static VolumeRecord requireUnread(Pool pool, VolumeRecord record, String action) {
    if (!record.readers().isEmpty()) {
      Optional<String> reader =
          pool.run(new Script().add("copy_needing", record.readers())).lines().findFirst();
      if (reader.isPresent()) {
        throw ErrorKind.IN_USE.error(
            "the volume cannot be %s while it is being copied to %s.img: let that snapshot or clone"
                + " end, or delete it",
            action, reader.get());
      }
    }
    return record.withReaders(List.of());
  }

  /** Returns the path that all of the copy's files start with. */
  String stem() {
    return pool.file(id, "");
  }

  /**
   * Returns the copy once it is whole and its original is free again.
   *
   * @param survey of the id, which has no record
   * @param size turns the original's size into the copy's
   * @param checkReady refuses a copy that has not been begun
   * @throws CopyInProgressException until then
   */
  CopyStatus advance(Survey survey, LongUnaryOperator size, Runnable checkReady, Notes notes) {
    Optional<CopyStatus> before = survey.copying() ? look(new Script(), "0") : Optional.empty();
    if (before.filter(other -> !other.source().equals(original.name())).isPresent()) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "%s has an unfinished copy of another source called %s", pool, id);
    }
    if (before.isPresent() && before.get().state() != State.IDLE) {
      notes.begun();
      if (before.get().state() == State.RUNNING) {
        original.keepHolding(stem());
        checkRoomForTheRest(survey, before.get());
      }
      return requireWhole(before.get());
    }
    Original.Seen seen = original.see();
    long bytes = size.applyAsLong(seen.sizeBytes());
    Script first = new Script();
    if (before.isEmpty()) {
      checkReady.run();
      first =
          pool.changing(id, survey)
              .add("need_blank", pool.disk(id))
              .add("copy_begin", stem(), original.name(), String.valueOf(bytes));
    }
    notes.begun();
    if (!canReflink(first)) {
      return requireWhole(start(bytes, notes));
    }
    original.whileStill(() -> pool.run(copying("copy_reflink", bytes, seen.line())));
    return requireWhole(lookAgain(new Script(), "0"));
  }

  private CopyStatus requireWhole(CopyStatus status) {
    if (status.state() == State.FAILED) {
      throw pool.failure(status.exitCode(), status.message())
          .in("copying " + originalDisk())
          .withDetail(status.message());
    }
    if (status.state() != State.WHOLE) {
      throw new CopyInProgressException(
          Math.min(status.doneBytes(), status.totalBytes()), status.totalBytes());
    }
    original.release(stem());
    return status;
  }

  /** Gives the whole copy its record and its name, after steps that lock the pool. */
  Survey place(Script changing, String record) {
    pool.run(
        changing
            .add("copy_lock", stem(), original.name())
            .add("need", stem() + ".copy.whole", "0")
            .add("need_blank", pool.disk(id))
            .add("discard", pool.disk(id))
            .add("save", pool.file(id, ".record"), record)
            .add("copy_place", stem()));
    return pool.survey(id);
  }

  /** Ends what {@link #place} has begun, for an id that has a record of this copy. */
  Survey resumePlacing(Survey survey) {
    if (!survey.copying()) {
      return survey;
    }
    pool.run(
        pool.changing(id, survey)
            .add("copy_lock", stem(), original.name())
            .add("copy_place", stem()));
    return pool.survey(id);
  }

  /** Stops the copy and removes its files, unless it has been placed. The original is free last. */
  void drop() {
    pool.run(new Script().add("copy_drop", stem(), original.name()));
    original.release(stem());
  }

  private boolean canReflink(Script first) {
    return pool.run(
            first
                .add("copy_lock", stem(), original.name())
                .add("copy_probe", stem(), originalDisk()))
        .strip()
        .equals("reflink");
  }

  /** A copy that something kills every time would otherwise keep writers out for ever. */
  private CopyStatus start(long bytes, Notes notes) {
    int starts = notes.recall().apply(STARTS).map(Integer::parseInt).orElse(0);
    if (starts >= MAX_STARTS) {
      throw ErrorKind.FAILED.error(
          "cannot copy %s: the copy was killed %d times before its end", originalDisk(), starts);
    }
    checkRoomForTheRest(pool.survey(id), lookAgain(new Script(), "0"));
    CopyStatus status =
        lookAgain(copying("copy_start", bytes, original.hold(stem())), WAIT_SECONDS);
    // Counted afterwards, so that a host which cannot be reached uses up no starts.
    notes.remember().accept(STARTS, Integer.toString(starts + 1));
    return status;
  }

  /** A full pool fails the writes of all its volumes, so a copy gives up before that. */
  private void checkRoomForTheRest(Survey survey, CopyStatus status) {
    if (status.totalBytes() > status.doneBytes()) {
      pool.checkRoom(survey, Sizes.roundUp(status.totalBytes() - status.doneBytes(), Sizes.MIB));
    }
  }

  private Script copying(String step, long bytes, String line) {
    String record = original.pool().file(original.id(), ".record");
    return new Script()
        .add("copy_lock", stem(), original.name())
        .add(step, stem(), originalDisk(), String.valueOf(bytes), record, line);
  }

  private CopyStatus lookAgain(Script first, String seconds) {
    return look(first, seconds).orElseThrow(Pool::changed);
  }

  private Optional<CopyStatus> look(Script first, String seconds) {
    return CopyStatus.parse(pool.run(first.add("copy_survey", stem(), originalDisk(), seconds)));
  }

  private String originalDisk() {
    return original.pool().disk(original.id());
  }
}
