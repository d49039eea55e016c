package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Volumes;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.lifecycle.IntentRunner;
import io.davit.core.internal.lifecycle.Polling;
import io.davit.core.internal.lifecycle.SnapshotCreation;
import io.davit.core.internal.support.RequestNames;
import java.util.Optional;
import java.util.function.Function;

/** Takes and abandons snapshots for a caller that keeps no intent itself. */
record DirectSnapshots(Volumes runtime, PluginInvoker invoker) {
  Snapshot take(Volume source, String name) {
    RequestNames.check("snapshot", name);
    runtime.snapshots().validate(source);
    return Polling.within(
        invoker.options().timeout(), () -> withFile(name, file -> tryOnce(file, source)));
  }

  void abandon(String name) {
    withFile(name, file -> file.begun().map(begun -> runner(file, begun).abandon().orThrow()))
        .ifPresent(cleanUp -> DirectProvisioner.report(invoker, "snapshot " + name, cleanUp));
  }

  private Snapshot tryOnce(SnapshotFile file, Volume source) {
    Optional<SnapshotFile.Begun> earlier = file.begun();
    if (earlier.isPresent() && file.isAbandoning()) {
      // The next intent has a new key, so it would not find what an unanswered try still makes.
      runner(file, earlier.get()).abandon().orThrow();
    }
    Optional<Volume> other =
        file.begun().map(SnapshotFile.Begun::source).filter(old -> !isSame(old, source));
    if (other.isPresent()) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "snapshot %s is of volume %s: choose another name", file.name(), other.get().name());
    }
    if (file.isDeleting()) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "a delete of snapshot %s did not finish: delete it again first", file.name());
    }
    return file.recorded().orElseGet(() -> finish(file, source));
  }

  private Snapshot finish(SnapshotFile file, Volume source) {
    Snapshot taken = runner(file, file.begin(source)).finish().orThrow();
    Snapshot named = taken.toBuilder().name(file.name()).build();
    file.finish(named);
    return named;
  }

  private boolean isSame(Volume one, Volume other) {
    return one.handle().equals(other.handle())
        && invoker
            .plugins()
            .get(one.driver())
            .id()
            .equals(invoker.plugins().get(other.driver()).id());
  }

  private IntentRunner<Snapshot> runner(SnapshotFile file, SnapshotFile.Begun begun) {
    return new IntentRunner<>(file, new SnapshotCreation(runtime, begun.source(), begun.key()));
  }

  private <T> T withFile(String name, Function<SnapshotFile, T> work) {
    return invoker.underLock(
        "the request for snapshot " + name,
        () -> work.apply(new SnapshotFile(invoker.host(), name)));
  }
}
