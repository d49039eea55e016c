package io.davit.plugins.iscsi.pool;

import io.davit.api.CopySource;
import io.davit.api.ErrorKind;
import io.davit.plugins.iscsi.pool.Pool.Survey;
import io.davit.plugins.iscsi.pool.VolumeRecord.Attachment;
import java.util.List;
import java.util.stream.Stream;

/**
 * A volume that is being copied. A hold is a line in its record, beside the attached nodes, so that
 * a copy and a writer exclude each other whichever home or cluster they come from.
 */
record OriginalVolume(PoolVolume volume, CopySource source) implements Original {
  @Override
  public Pool pool() {
    return volume.pool();
  }

  @Override
  public String id() {
    return volume.id();
  }

  @Override
  public String name() {
    return volume.wwid();
  }

  @Override
  public Seen see() {
    VolumeRecord record = volume.get().record().orElseThrow();
    return new Seen(record.sizeBytes(), record.serialLine());
  }

  @Override
  public void whileStill(Runnable step) {
    source.whileFrozen(step);
  }

  @Override
  public String hold(String stem) {
    source.excludeWriters();
    Survey survey = volume.get();
    VolumeRecord record = survey.record().orElseThrow();
    for (Attachment each : record.attachments()) {
      if (!each.readOnly()) {
        throw ErrorKind.IN_USE.error(
            "volume %s cannot be reflinked, so it can be copied only while nothing can write to it,"
                + " and it is attached to node %s",
            source.volume().name(), each.node());
      }
    }
    VolumeRecord held =
        record.withReaders(
            Stream.concat(record.readers().stream(), Stream.of(stem)).distinct().toList());
    pool().save(pool().changing(id(), survey), held);
    // A detach that was cut short has taken its node off the record, but not yet off the target.
    pool().server().export(held);
    return VolumeRecord.readerLine(stem);
  }

  /** With no hold, what is running is the slow reflink of an earlier try, and needs none. */
  @Override
  public void keepHolding(String stem) {
    if (volume.get().record().orElseThrow().readers().contains(stem)) {
      source.excludeWriters();
    }
  }

  @Override
  public void release(String stem) {
    Survey survey = pool().survey(id(), volume.poolId());
    survey
        .record()
        .filter(record -> record.readers().contains(stem))
        .ifPresent(
            record -> {
              List<String> left =
                  record.readers().stream().filter(each -> !each.equals(stem)).toList();
              pool().save(pool().changing(id(), survey), record.withReaders(left));
            });
  }
}
