package io.davit.core.internal.node;

import io.davit.api.Attacher;
import io.davit.api.ErrorKind;
import io.davit.api.NodeExpander;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.MountEntry;
import io.davit.core.MountOptions;
import io.davit.core.Node;
import io.davit.core.NodeId;
import io.davit.core.Operation;
import io.davit.core.StagedVolume;
import io.davit.core.Usage;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.PrivateFiles;
import io.davit.core.internal.routing.Calls;
import io.davit.core.internal.routing.NodeAccess;
import io.davit.core.internal.routing.Requests;
import io.davit.core.internal.routing.Step;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** The node's calls: each takes the volume's lock, then the target's. */
public final class NodeOperations implements Node {
  private final Calls calls;
  private final HostServices host;
  private final NodeRecords records;

  public NodeOperations(Calls calls) {
    this.calls = calls;
    host = calls.host();
    records = new NodeRecords(host.home());
  }

  @Override
  public NodeId id(String plugin) {
    return calls.call(plugin, Operation.INSPECT, host.nodeName(), NodeAccess::thisNode);
  }

  @Override
  public void stage(Volume volume, Path stagingPath, MountOptions options) {
    run(
        volume,
        Operation.STAGE,
        step -> {
          Staging staging = new Staging(step, records);
          NodeRecord record = staging.begin(volume, MountPoints.canonical(stagingPath));
          boolean wasStaged = Staging.isStaged(record, host.mounts().table());
          undoingOnFailure(step, record, !wasStaged, () -> staging.stage(record, options));
        });
  }

  @Override
  public void publish(Volume volume, Path stagingPath, Path target, MountOptions options) {
    run(
        volume,
        Operation.PUBLISH,
        step -> {
          Staging staging = new Staging(step, records);
          Optional<NodeRecord> known = records.find(step.plugin().id(), volume.handle());
          // Staging may have been told more, such as mount options, than a publish is.
          NodeRecord record =
              staging.begin(
                  known
                      .map(old -> old.volume.toBuilder().accessModes(volume.accessModes()).build())
                      .orElse(volume),
                  MountPoints.canonical(stagingPath));
          if (known.isEmpty() && !Staging.isStaged(record, host.mounts().table())) {
            throw ErrorKind.UNSUPPORTED.error(
                "volume %s is not staged at %s", volume.name(), stagingPath);
          }
          staging.repairIfDead(record);
          Binding binding = new Binding(step, records);
          Path path = MountPoints.canonical(target);
          MountOptions wanted =
              options.withReadOnly(options.readOnly() || Staging.isReadOnly(volume));
          binding.locked(path, () -> binding.publish(record, path, wanted));
        });
  }

  @Override
  public void unpublish(String plugin, String handle, Path target) {
    calls.runLocked(
        plugin,
        handle,
        Operation.UNPUBLISH,
        target.toString(),
        step ->
            unpublish(
                step, records.find(step.plugin().id(), handle), MountPoints.canonical(target)));
  }

  @Override
  public void unstage(String plugin, String handle, Path stagingPath) {
    calls.runLocked(
        plugin,
        handle,
        Operation.UNSTAGE,
        handle,
        step -> {
          Path path = MountPoints.canonical(stagingPath);
          Staging staging = new Staging(step, records);
          records
              .find(step.plugin().id(), handle)
              .filter(record -> record.stagingPath.equals(path))
              .ifPresentOrElse(staging::unstage, () -> staging.unstageUnrecorded(path));
        });
  }

  @Override
  public long expand(String plugin, String handle) {
    return calls.callLocked(
        plugin,
        handle,
        Operation.EXPAND_ON_NODE,
        handle,
        step -> {
          NodeRecord record =
              records
                  .find(step.plugin().id(), handle)
                  .filter(found -> Staging.isStaged(found, host.mounts().table()))
                  .orElseThrow(
                      () ->
                          ErrorKind.NOT_FOUND.error(
                              "volume %s is not mounted on this node", handle));
          return record
              .device
              .map(device -> grow(step, record, device))
              .orElse(record.volume.sizeBytes());
        });
  }

  // Without the lock: a slow mount of the volume must not hold up reports on it.
  @Override
  public Usage usage(String plugin, String handle, Path path) {
    return calls.call(
        plugin,
        Operation.INSPECT,
        path.toString(),
        step -> {
          Path asked = MountPoints.canonical(path);
          NodeRecord record =
              records
                  .find(step.plugin().id(), handle)
                  .filter(
                      found -> found.bound.containsKey(asked) || found.stagingPath.equals(asked))
                  .orElseThrow(
                      () ->
                          ErrorKind.NOT_FOUND.error(
                              "volume %s is not mounted at %s", handle, path));
          List<MountEntry> table = host.mounts().table();
          boolean isTarget = record.bound.containsKey(asked);
          if (isTarget
              ? !Binding.isBound(record, asked, table)
              : !Staging.isStaged(record, table)) {
            return Probe.Reading.broken("nothing is mounted there any more", true);
          }
          return new Staging(step, records)
              .read(record, isTarget ? asked : record.linkedDirectory.orElse(record.stagedAt()));
        });
  }

  @Override
  public List<StagedVolume> staged() {
    return List.copyOf(records.all());
  }

  public void mount(Volume volume, Path target, MountOptions options) {
    run(
        volume,
        Operation.MOUNT,
        step -> {
          Path path = MountPoints.canonical(target);
          if (host.home().startsWith(path)) {
            throw ErrorKind.INVALID.error("a mount at %s would hide Davit's home", path);
          }
          Staging staging = new Staging(step, records);
          Binding binding = new Binding(step, records);
          NodeRecord record =
              staging.begin(volume, records.ownStagingPath(step.plugin().id(), volume.handle()));
          binding.locked(
              path,
              () -> {
                binding.refuseIfTaken(record, path);
                record.headedFor = Optional.of(path);
                undoingOnFailure(
                    step,
                    record,
                    true,
                    () -> {
                      staging.stage(record, options.withAttachment(attach(step, record, options)));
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
    calls.runLocked(
        owner.get().pluginId,
        handle,
        Operation.UNMOUNT,
        path.toString(),
        step ->
            records
                .find(step.plugin().id(), handle)
                .ifPresent(
                    record -> {
                      Staging staging = new Staging(step, records);
                      Binding binding = new Binding(step, records);
                      binding.locked(
                          path,
                          () -> {
                            binding.disconnect(record, path);
                            // The target stays in the record until the end, so that a rerun finds
                            // it.
                            if (record.stagingPath.startsWith(records.stagingRoot())
                                && staging.users(record).isEmpty()) {
                              staging.unstage(record);
                            } else {
                              binding.forget(record, path);
                            }
                          });
                    }));
  }

  /** Unstages a volume that has no user left, as after a reboot or a crash. */
  public void releaseLeftovers(Volume volume) {
    String pluginId = calls.plugins().get(volume.driver()).id();
    if (records
        .find(pluginId, volume.handle())
        .filter(record -> record.stagingPath.startsWith(records.stagingRoot()))
        .isPresent()) {
      run(
          volume,
          Operation.UNSTAGE,
          step ->
              records
                  .find(pluginId, volume.handle())
                  .ifPresent(new Staging(step, records)::unstage));
    }
  }

  /** Deletes a volume unless it is staged here. The caller holds its lock. */
  public void whileUnused(Volume volume, Runnable delete) {
    String pluginId = calls.plugins().get(volume.driver()).id();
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

  private Map<String, String> attach(Step step, NodeRecord record, MountOptions options) {
    if (step.plugin().find(Attacher.class).isEmpty()) {
      return Map.of();
    }
    boolean othersWrite = !record.stagedReadOnly && Staging.isStaged(record, host.mounts().table());
    NodeId node = NodeAccess.thisNode(step);
    record.attachedByUs = true;
    records.save(record);
    return NodeAccess.attach(
        step,
        record.volume,
        node,
        Staging.isReadOnly(record.volume) || (options.readOnly() && !othersWrite));
  }

  private void unpublish(Step step, Optional<NodeRecord> known, Path target) {
    Binding binding = new Binding(step, records);
    binding.locked(
        target,
        () -> {
          if (known.isPresent() && known.get().bound.containsKey(target)) {
            binding.disconnect(known.get(), target);
            binding.forget(known.get(), target);
          } else if (records.holding(target).isEmpty()) {
            binding.disconnectUnrecorded(target);
          }
        });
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
    calls.call(
        inside.getName(0).toString(),
        Operation.UNMOUNT,
        target.toString(),
        Optional.of(
            Step.volumeLockOfKey(inside.getName(0).toString(), inside.getName(1).toString())),
        Calls.done(
            step -> {
              unpublish(step, Optional.empty(), target);
              try {
                new Staging(step, records).unstageUnrecorded(stagingPath);
              } catch (StorageException e) {
                if (e.kind() != ErrorKind.IN_USE) {
                  throw e;
                }
                return;
              }
              if (step.plugin().find(Attacher.class).isPresent()) {
                step.call()
                    .notice(
                        "this node's record was lost, so it is still attached: detach it by force");
              }
            }));
  }

  private long grow(Step step, NodeRecord record, Path device) {
    step.plugin()
        .find(NodeExpander.class)
        .ifPresent(
            expander -> expander.refreshSize(Requests.expandOnNode(step, record.volume, device)));
    if (record.isRaw()) {
      RawDevices.views(host.commands(), device)
          .forEach(view -> host.commands().check("losetup", "--set-capacity", view.toString()));
    } else if (record.stagedReadOnly) {
      throw ErrorKind.IN_USE.error(
          "volume %s is mounted read-only; it will grow at a writable mount", record.volume.name());
    } else {
      new FileSystems(host).grow(record, device);
    }
    return RawDevices.size(host.commands(), device);
  }

  /** Leaves nothing behind a failed mount, unless the volume has users or the work may yet land. */
  private void undoingOnFailure(Step step, NodeRecord record, boolean mayUndo, Runnable work) {
    try {
      work.run();
    } catch (RuntimeException failure) {
      try {
        Staging staging = new Staging(step, records);
        boolean begun = records.find(record.pluginId, record.volume.handle()).isPresent();
        if (mayUndo
            && begun
            && record.awaitingRebind.isEmpty()
            && !step.call().remaining().isZero()
            && staging.users(record).isEmpty()) {
          staging.unstage(record);
          // A bind that timed out has left its mount point.
          record.headedFor.filter(record.bound::containsKey).ifPresent(MountPoints::remove);
        }
      } catch (RuntimeException e) {
        step.call()
            .notice(
                "could not clean up after the failed mount; a later mount or delete will: "
                    + e.getMessage());
      }
      throw failure;
    }
  }

  private void run(Volume volume, Operation operation, Consumer<Step> work) {
    calls.runLocked(volume.driver(), volume.handle(), operation, volume.name(), work);
  }

  private static StorageException mounted(NodeRecord record) {
    return ErrorKind.IN_USE.error(
        "volume %s is mounted at %s: unmount it first",
        record.volume.name(), record.targets().stream().findFirst().orElse(record.stagingPath));
  }
}
