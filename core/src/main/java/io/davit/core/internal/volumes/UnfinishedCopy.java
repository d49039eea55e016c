package io.davit.core.internal.volumes;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.lifecycle.OpenIntent;
import io.davit.core.internal.node.CopyHolds;
import java.util.function.Supplier;

/** A snapshot, restore or clone that has not ended: its progress, and its holds on the source. */
final class UnfinishedCopy {
  private final PluginCall call;
  private final CopyHolds holds;
  private final String key;
  private final String description;

  private UnfinishedCopy(PluginCall call, String key, String description) {
    this.call = call;
    this.key = key;
    this.description = description;
    holds = new CopyHolds(call.host().home());
  }

  static UnfinishedCopy ofVolume(PluginCall call, VolumeSpec spec) {
    return new UnfinishedCopy(
        call,
        CopyHolds.volumeKey(call.plugin().id(), spec.name()),
        spec.claim().map(claim -> "claim " + claim).orElse("volume " + spec.name()));
  }

  static UnfinishedCopy ofSnapshot(PluginCall call, String name, Intent intent) {
    String known = intent instanceof OpenIntent open ? open.knownAs().orElse(name) : name;
    return new UnfinishedCopy(call, CopyHolds.snapshotKey(name), "snapshot " + known);
  }

  void hold(CopyHolds.Against what, String source) {
    holds.place(what, source, key, description);
  }

  /** Holds a source for which only the home answers, or refuses one that may be partly deleted. */
  void keepFromDeletion(Volume source) {
    if (FileIntent.recording(call.host(), call.plugin().id(), source)
        .filter(FileIntent::isDeleting)
        .isPresent()) {
      throw partlyDeleted("volume " + source.name());
    }
    hold(CopyHolds.Against.DELETING, Copies.idOf(source));
  }

  void keepFromDeletion(Snapshot source) {
    if (new HomeSnapshotRecord(call.host(), source).isDeleting()) {
      throw partlyDeleted("snapshot " + source.name());
    }
    hold(CopyHolds.Against.DELETING, Copies.idOf(source));
  }

  /** Makes one try, and lets go of the source once the copy is whole. */
  <T> T advance(Supplier<T> attempt) {
    try {
      T result = attempt.get();
      release();
      return result;
    } catch (CopyInProgressException progress) {
      call.scope().progress("copying", progress.doneBytes(), progress.totalBytes().orElse(0));
      throw progress;
    }
  }

  void release() {
    holds.release(key);
  }

  private static StorageException partlyDeleted(String source) {
    return ErrorKind.NOT_FOUND.error(
        "a delete of %s did not finish, so it cannot be copied: delete it again", source);
  }
}
