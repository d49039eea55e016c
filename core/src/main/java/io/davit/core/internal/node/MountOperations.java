package io.davit.core.internal.node;

import io.davit.api.Attacher;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.MountEntry;
import io.davit.core.MountOptions;
import io.davit.core.NodeId;
import io.davit.core.Operation;
import io.davit.core.internal.calls.PluginAttachRequest;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.calls.ReadOnly;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Mounts and unmounts in one call each, at staging paths of the runtime's own. */
public final class MountOperations {
  private final PluginInvoker invoker;
  private final HostServices host;
  private final NodeRecords records;

  public MountOperations(PluginInvoker invoker) {
    this.invoker = invoker;
    host = invoker.host();
    records = new NodeRecords(host.home());
  }

  public void mount(Volume volume, Path target, MountOptions options) {
    run(
        volume,
        Operation.MOUNT,
        call -> {
          Path path = MountPoints.canonical(target);
          if (host.home().startsWith(path)) {
            throw ErrorKind.INVALID.error("a mount at %s would hide Davit's home", path);
          }
          Staging staging = new Staging(call, records);
          BindMounts binding = new BindMounts(call, records);
          NodeRecord record =
              staging.begin(volume, records.ownStagingPath(call.plugin().id(), volume.handle()));
          binding.locked(
              path,
              () -> {
                binding.refuseIfTaken(record, path);
                record.headedFor = Optional.of(path);
                new Teardown(call, records)
                    .undoingOnFailure(
                        record,
                        true,
                        () -> {
                          staging.stage(
                              record, options.withAttachment(attach(call, record, options)));
                          binding.publish(record, path, options);
                        });
              });
        });
  }

  public void unmount(Path target) {
    Path path = MountPoints.canonical(target);
    Optional<NodeRecord> owner = records.holding(path);
    if (owner.isEmpty()) {
      unmountUnrecorded(path);
      records.all().stream()
          .filter(record -> record.headedFor.equals(Optional.of(path)))
          .forEach(record -> releaseLeftovers(record.volume));
      return;
    }
    String handle = owner.get().volume.handle();
    invoker.runLocked(
        owner.get().pluginId,
        handle,
        Operation.UNMOUNT,
        path.toString(),
        call ->
            records
                .find(call.plugin().id(), handle)
                .ifPresent(
                    record -> {
                      Teardown teardown = new Teardown(call, records);
                      BindMounts binding = new BindMounts(call, records);
                      binding.locked(
                          path,
                          () -> {
                            binding.disconnect(record, path);
                            // The target stays on record to the end, for a rerun to find.
                            if (record.stagingPath.startsWith(records.stagingRoot())
                                && teardown.users(record).isEmpty()) {
                              teardown.unstage(record);
                            } else {
                              binding.forget(record, path);
                            }
                          });
                    }));
  }

  /** Unstages a volume that has no user left, as after a reboot or a crash. */
  public void releaseLeftovers(Volume volume) {
    String pluginId = invoker.plugins().get(volume.driver()).id();
    if (records
        .find(pluginId, volume.handle())
        .filter(record -> record.stagingPath.startsWith(records.stagingRoot()))
        .isPresent()) {
      run(
          volume,
          Operation.UNSTAGE,
          call ->
              records
                  .find(pluginId, volume.handle())
                  .ifPresent(new Teardown(call, records)::unstage));
    }
  }

  /** Deletes a volume unless it is staged here. The caller holds its lock. */
  public void whileUnused(Volume volume, Runnable delete) {
    String pluginId = invoker.plugins().get(volume.driver()).id();
    Optional<NodeRecord> known = records.find(pluginId, volume.handle());
    NodeRecord record =
        known.orElseGet(
            () ->
                new NodeRecord(
                    pluginId, volume, records.ownStagingPath(pluginId, volume.handle())));
    if (Staging.isStaged(record, host.mounts().table())) {
      throw mounted(record);
    }
    delete.run();
    known.ifPresent(records::remove);
    PrivateFiles.delete(new FileSystems(host).marker(pluginId, volume));
  }

  private Map<String, String> attach(PluginCall call, NodeRecord record, MountOptions options) {
    if (call.plugin().find(Attacher.class).isEmpty()) {
      return Map.of();
    }
    boolean othersWrite = !record.stagedReadOnly && Staging.isStaged(record, host.mounts().table());
    NodeId node = PluginAttachRequest.thisNode(call);
    record.attachedByUs = true;
    records.save(record);
    return PluginAttachRequest.attach(
        call,
        record.volume,
        node,
        ReadOnly.isReadOnly(record.volume) || (options.readOnly() && !othersWrite));
  }

  private void unmountUnrecorded(Path target) {
    List<MountEntry> table = host.mounts().table();
    Optional<MountEntry> held = MountPoints.at(table, target);
    if (held.isEmpty()) {
      if (MountPoints.linkTarget(target)
          .filter(directory -> directory.startsWith(host.home()))
          .isPresent()) {
        PrivateFiles.delete(target);
      }
      return;
    }
    Path root = records.stagingRoot();
    Path inside =
        table.stream()
            .filter(
                entry -> entry.target().startsWith(root) && MountPoints.isViewOf(held.get(), entry))
            .map(entry -> root.relativize(entry.target()))
            .filter(
                relative -> relative.getNameCount() >= 2 && !root.resolve(relative).equals(target))
            .findFirst()
            .orElseThrow(
                () ->
                    ErrorKind.INVALID.error(
                        "%s was not mounted by this home; it was left as it is", target));
    Path stagingPath = root.resolve(inside.subpath(0, 2));
    invoker.call(
        inside.getName(0).toString(),
        Operation.UNMOUNT,
        target.toString(),
        Optional.of(
            PluginCall.volumeLockOfKey(inside.getName(0).toString(), inside.getName(1).toString())),
        PluginInvoker.done(
            call -> {
              new BindMounts(call, records).unpublish(Optional.empty(), target);
              try {
                new Teardown(call, records).unstageUnrecorded(stagingPath);
              } catch (StorageException e) {
                if (e.kind() != ErrorKind.IN_USE) {
                  throw e;
                }
                return;
              }
              if (call.plugin().find(Attacher.class).isPresent()) {
                call.scope()
                    .notice(
                        "this node's record was lost, so it is still attached: detach it by force");
              }
            }));
  }

  private void run(Volume volume, Operation operation, Consumer<PluginCall> work) {
    invoker.runLocked(volume.driver(), volume.handle(), operation, volume.name(), work);
  }

  private static StorageException mounted(NodeRecord record) {
    return ErrorKind.IN_USE.error(
        "volume %s is mounted at %s: unmount it first",
        record.volume.name(), record.targets().stream().findFirst().orElse(record.stagingPath));
  }
}
