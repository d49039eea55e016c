package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.SecretUse;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotLister;
import io.davit.api.Snapshotter;
import io.davit.api.TakeSnapshotRequest;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.Operation;
import io.davit.core.Snapshots;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.calls.Subject;
import io.davit.core.internal.lifecycle.DeleteGuard;
import io.davit.core.internal.lifecycle.OpenIntent;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Sends each operation on a snapshot to its plugin, under the right lock. */
record RoutedSnapshots(Volumes runtime, PluginInvoker invoker) implements Snapshots {
  @Override
  public void validate(Volume source) {
    invoker.call(
        Provisioners.provisionerOf(source),
        Operation.VALIDATE,
        Subject.volume(source.name()),
        RoutedSnapshots::snapshotter);
  }

  @Override
  public Snapshot take(Volume source, String name) {
    return new DirectSnapshots(runtime, invoker).take(source, name);
  }

  @Override
  public Snapshot take(Volume source, String name, Intent intent) {
    checkName(name);
    return invoker.callProvisioner(
        source,
        Operation.SNAPSHOT,
        call -> {
          Snapshotter snapshotter = snapshotter(call);
          UnfinishedCopy copy = UnfinishedCopy.ofSnapshot(call, name, intent);
          if (intent instanceof OpenIntent open && !open.keepsItsSource()) {
            copy.keepFromDeletion(source);
          }
          call.scope().progress("taking the snapshot");
          return copy
              .advance(() -> snapshotter.takeSnapshot(thawed(call, source, name, intent)))
              .toBuilder()
              .name(name)
              .source(source)
              .build();
        });
  }

  @Override
  public void abandon(String name) {
    new DirectSnapshots(runtime, invoker).abandon(name);
  }

  @Override
  public void abandon(Volume source, String name, Intent intent) {
    checkName(name);
    invoker.callProvisioner(
        source,
        Operation.ABANDON,
        PluginInvoker.done(
            call -> {
              // A copy that is being abandoned is never finished, so the source is free at once.
              UnfinishedCopy.ofSnapshot(call, name, intent).release();
              call.plugin()
                  .find(Snapshotter.class)
                  .ifPresent(part -> part.abandonSnapshot(thawed(call, source, name, intent)));
            }));
  }

  @Override
  public void delete(Snapshot snapshot) {
    String plugin = Provisioners.provisionerOf(snapshot.source());
    invoker.call(
        plugin,
        Operation.DELETE_SNAPSHOT,
        Subject.other(snapshot.name()),
        Optional.of(PluginCall.snapshotLock(invoker.plugins().get(plugin).id(), snapshot.handle())),
        PluginInvoker.done(
            call -> {
              Snapshotter snapshotter = snapshotter(call);
              HomeSnapshotRecord record = new HomeSnapshotRecord(call.host(), snapshot);
              DeleteGuard.delete(
                  record,
                  () -> snapshotter.deleteSnapshot(BackEndRequests.snapshot(call, snapshot)));
              record.remove();
            }));
  }

  @Override
  public Optional<Snapshot> find(String name) {
    return new SnapshotFile(invoker.host(), name).recorded();
  }

  @Override
  public List<Snapshot> list() {
    return SnapshotFile.all(invoker.host()).stream()
        .flatMap(file -> file.recorded().stream())
        .toList();
  }

  @Override
  public List<String> unfinished() {
    return SnapshotFile.all(invoker.host()).stream()
        .filter(file -> file.recorded().isEmpty())
        .map(SnapshotFile::name)
        .toList();
  }

  @Override
  public List<ListedVolume> listOnBackEnd(VolumeSpec spec) {
    return inClass(
        spec, call -> List.copyOf(lister(call).listSnapshots(BackEndRequests.list(call, spec))));
  }

  @Override
  public Optional<Snapshot> findOnBackEnd(VolumeSpec spec, String handle) {
    return inClass(
        spec,
        call ->
            lister(call)
                .findSnapshot(BackEndRequests.findSnapshot(call, spec, handle))
                .map(found -> withSecretsOf(spec, found)));
  }

  @Override
  public boolean exists(Snapshot snapshot) {
    return invoker.call(
        Provisioners.provisionerOf(snapshot.source()),
        Operation.INSPECT,
        Subject.other(snapshot.name()),
        call -> lister(call).snapshotExists(BackEndRequests.snapshot(call, snapshot)));
  }

  private <T> T inClass(VolumeSpec spec, Function<PluginCall, T> work) {
    Subject subject = Subject.other(spec.className().orElse(spec.provisioner()));
    return invoker.call(spec.provisioner(), Operation.LIST, subject, work);
  }

  /** Returns the request for a snapshot, once nothing of an earlier try is frozen. */
  private TakeSnapshotRequest thawed(PluginCall call, Volume source, String name, Intent intent) {
    String mounterId = invoker.plugins().get(source.driver()).id();
    Choices choices = new Choices(intent);
    class Take extends PluginCopySource implements TakeSnapshotRequest {
      Take() {
        super(call, source, mounterId, UnfinishedCopy.ofSnapshot(call, name, intent), intent);
      }

      @Override
      public String name() {
        return name;
      }

      @Override
      public void remember(String key, String value) {
        choices.remember(key, value);
      }

      @Override
      public Optional<String> recall(String key) {
        return choices.recall(key);
      }
    }
    Take take = new Take();
    take.thawLeftovers();
    return take;
  }

  private static Snapshot withSecretsOf(VolumeSpec spec, Snapshot found) {
    Volume.Builder source = found.source().toBuilder();
    if (found.source().secretRef(SecretUse.PROVISION).isEmpty()) {
      PluginProvisionRequest.secretRef(spec, SecretUse.PROVISION)
          .ifPresent(ref -> source.secretRef(SecretUse.PROVISION, ref));
    }
    return found.toBuilder().source(source.build()).build();
  }

  private static void checkName(String name) {
    if (!name.matches("[a-z0-9][-a-z0-9]{0,62}")) {
      throw ErrorKind.INVALID.error(
          "a snapshot under the caller's own intent needs a name of 1 to 63 of a-z, 0-9 and '-'");
    }
  }

  private static Snapshotter snapshotter(PluginCall call) {
    return call.plugin().require(Snapshotter.class, "take snapshots of");
  }

  private static SnapshotLister lister(PluginCall call) {
    return call.plugin().require(SnapshotLister.class, "list the snapshots of");
  }
}
