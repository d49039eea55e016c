package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.plugins.iscsi.pool.Pool.Survey;
import java.util.Optional;

/** A provisioned volume, with what tells its pool and its disk from others in their place. */
record PoolVolume(Pool pool, String id, String poolId, String wwid) {
  static final String HANDLE_PREFIX = "v1:";
  static final String ID = "[0-9a-f]{12}-[-a-z0-9]{1,48}";

  static String idFor(String installation, String name) {
    return installation + "-" + Names.safe(name, 48);
  }

  static String handleOf(String id) {
    return HANDLE_PREFIX + id;
  }

  static String idOf(String handle) {
    if (!handle.matches(HANDLE_PREFIX + ID)) {
      throw ErrorKind.INVALID.error(
          "\"%s\" is not the handle of a volume that this plugin made", handle);
    }
    return handle.substring(HANDLE_PREFIX.length());
  }

  /** Returns the survey if the pool has a record of this very disk. */
  Optional<Survey> find() {
    Survey survey = pool.survey(id, poolId);
    if (survey.record().isEmpty() && survey.diskBytes().isPresent()) {
      throw ErrorKind.FAILED.error("%s has the file %s.img but has lost its record", pool, id);
    }
    return survey.record().filter(record -> record.wwid().equals(wwid)).map(record -> survey);
  }

  /** Returns the survey of a volume that must be whole. */
  Survey get() {
    return find()
        .filter(PoolVolume::isWhole)
        .orElseThrow(
            () ->
                ErrorKind.NOT_FOUND.error(
                    "%s no longer has the volume %s, or not all of it", pool, id));
  }

  /** The record is marked first, so that no node is let in meanwhile, and goes last. */
  static boolean remove(Pool pool, Survey survey) {
    String id = survey.id();
    Script last = pool.changing(id, survey);
    if (survey.record().isPresent()) {
      VolumeRecord record = survey.record().get();
      if (!record.attachments().isEmpty()) {
        throw ErrorKind.IN_USE.error(
            "the volume is attached to node %s: unmount it there, or use detach --force if that node is dead",
            record.attachments().get(0).node());
      }
      record = CopyJob.requireUnread(pool, record, "deleted").markedDeleting();
      pool.save(last, record);
      pool.server().remove(record);
      last = pool.changing(record);
    }
    pool.run(last.add("destroy", pool.disk(id), pool.file(id, ".record")));
    return true;
  }

  static boolean isWhole(Survey survey) {
    return survey
        .record()
        .filter(record -> !record.deleting() && survey.diskBytes().orElse(-1) >= record.sizeBytes())
        .isPresent();
  }
}
