package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import io.davit.plugins.iscsi.pool.Pool.Survey;
import java.util.Optional;

/**
 * A snapshot in its pool. Its id has a dot, and does not start with an installation's id. So no
 * volume's handle can address it, and no listing of volumes shows it.
 */
record PoolSnapshot(Pool pool, String id, String poolId) implements Original {
  private static final String PREFIX = "snapshot.";
  private static final String HANDLE =
      PoolVolume.HANDLE_PREFIX + "snapshot\\.[0-9a-f]{12}-[a-z0-9][-a-z0-9]{0,62}";

  static String idFor(String installation, String name) {
    return PREFIX + installation + "-" + name;
  }

  static boolean isId(String id) {
    return id.startsWith(PREFIX);
  }

  static boolean isHandle(String text) {
    return text.matches(HANDLE);
  }

  static String idOf(String handle) {
    if (!isHandle(handle)) {
      throw ErrorKind.INVALID.error(
          "\"%s\" is not the handle of a snapshot that this plugin took", handle);
    }
    return handle.substring(PoolVolume.HANDLE_PREFIX.length());
  }

  static Optional<SnapshotRecord> recordIn(Survey survey) {
    return survey.found().map(text -> SnapshotRecord.parse(survey.id(), text));
  }

  /** Returns the record if all of the snapshot is there. */
  static Optional<SnapshotRecord> wholeIn(Survey survey) {
    return recordIn(survey).filter(record -> survey.diskBytes().orElse(-1) >= record.sizeBytes());
  }

  Survey survey() {
    return pool.survey(id, poolId);
  }

  SnapshotRecord requireWhole(Survey survey) {
    return wholeIn(survey)
        .orElseThrow(
            () -> ErrorKind.NOT_FOUND.error("%s no longer has %s.img, or not all of it", pool, id));
  }

  /** Removes all that is there, also of a snapshot that is half made. */
  boolean remove() {
    Survey survey = survey();
    // A newer release's snapshot may have parts that this one knows nothing of.
    recordIn(survey);
    if (survey.copying()) {
      String stem = pool.file(id, "");
      CopyStatus.parse(pool.run(new Script().add("copy_survey", stem, pool.disk(id), "0")))
          .ifPresent(copy -> pool.run(new Script().add("copy_drop", stem, copy.source())));
    }
    pool.run(
        pool.changing(id, survey)
            .add("copy_unread", pool.disk(id))
            .add("destroy", pool.disk(id), pool.file(id, ".record")));
    return true;
  }

  @Override
  public String name() {
    return id;
  }

  @Override
  public Seen see() {
    SnapshotRecord record = requireWhole(survey());
    return new Seen(record.sizeBytes(), record.wwidLine());
  }
}
