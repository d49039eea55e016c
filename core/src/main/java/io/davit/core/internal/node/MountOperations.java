package io.davit.core.internal.node;

import io.davit.api.Attacher;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.MountEntry;
import io.davit.core.MountOptions;
import io.davit.core.NodeId;
import io.davit.core.Operation;
import io.davit.core.Unmounted;
import io.davit.core.internal.calls.PluginAttachRequest;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.calls.ReadOnly;
import io.davit.core.internal.calls.Subject;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.MountTable;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Mounts and unmounts in one call each, at staging paths of the runtime's own. */
public final class MountOperations {
  private static final int MAX_LINKS = 40;

  private final PluginInvoker invoker;
  private final HostServices host;
  private final NodeRecords records;

  private record Outcome(boolean wasMounted, Optional<Path> target) implements Unmounted {}

  public MountOperations(PluginInvoker invoker) {
    this.invoker = invoker;
    host = invoker.host();
    records = new NodeRecords(host.home());
  }

  public void mount(Volume volume, Path target, MountOptions options) {
    invoker.runLocked(
        volume,
        Operation.MOUNT,
        call -> {
          Path path = new ProtectedPaths(invoker, records).checked(target);
          VolumeHolds holds = new CopyHolds(host.home()).of(volume);
          holds.refuseUser(Optional.of(path));
          Staging staging = new Staging(call, records);
          BindMounts binding = new BindMounts(call, records);
          NodeRecord record =
              staging.begin(volume, records.ownStagingPath(call.plugin().id(), volume.handle()));
          binding.locked(
              path,
              () -> {
                binding.refuseIfTaken(record, path);
                holds.admit(record, options);
                record.headedFor = Optional.of(path);
                new Teardown(call, records)
                    .undoingOnFailure(
                        record,
                        true,
                        () -> {
                          staging.stage(
                              record, options.withAttachment(attach(call, record, options)));
                          binding.publish(record, path, options, MountFlags.of(volume));
                          Ownership.noteIfIgnored(call, record, path, options);
                        });
              });
        });
  }

  /** Unmounts a target, named by its own path, its path before a rename, or a link to it. */
  public Unmounted unmount(Path target) {
    Path path = MountPoints.canonical(target);
    for (int links = 0; links < MAX_LINKS; links++) {
      Optional<Unmounted> found = unmountAt(path);
      if (found.isPresent()) {
        return found.get();
      }
      Optional<Path> next =
          MountPoints.linkTarget(path)
              .map(path::resolveSibling)
              .filter(link -> link.normalize().getParent() != null);
      if (next.isEmpty()) {
        break;
      }
      path = MountPoints.canonical(next.get());
    }
    return new Outcome(false, Optional.empty());
  }

  /** Returns empty if the path is no target at all. */
  private Optional<Unmounted> unmountAt(Path path) {
    Optional<NodeRecord> owner = records.holding(path);
    if (owner.isPresent()) {
      return released(path, unmountRecorded(owner.get(), path, Optional.empty()));
    }
    Optional<MovedTargets.Recorded> moved =
        new MovedTargets(host, records, host.mounts().table()).origin(path);
    if (moved.isPresent()) {
      Path recorded = moved.get().target();
      return released(recorded, unmountRecorded(moved.get().record(), recorded, Optional.of(path)));
    }
    // Its record goes with a failed mount, or with the volume's last live target.
    boolean remembered = new RememberedMounts(host).has(path);
    boolean found = unmountUnrecorded(path);
    new RememberedMounts(host).forget(path);
    records.all().stream()
        .filter(record -> record.headedFor.equals(Optional.of(path)))
        .forEach(record -> releaseLeftovers(record.volume, this::unstageUnlessHeld));
    return found || remembered ? released(path, found) : Optional.empty();
  }

  private static Optional<Unmounted> released(Path target, boolean wasMounted) {
    return Optional.of(new Outcome(wasMounted, Optional.of(target)));
  }

  private boolean unmountRecorded(NodeRecord owner, Path target, Optional<Path> movedTo) {
    String handle = owner.volume.handle();
    return invoker.callLocked(
        owner.pluginId,
        handle,
        Operation.UNMOUNT,
        new Subject(target.toString(), Optional.of(owner.nameAt(target))),
        call ->
            records
                .find(call.plugin().id(), handle)
                .map(
                    record ->
                        host.locks()
                            .call(
                                BindMounts.lockOf(target),
                                () -> unmountLocked(call, record, target, movedTo)))
                .orElse(false));
  }

  private boolean unmountLocked(
      PluginCall call, NodeRecord record, Path target, Optional<Path> movedTo) {
    Teardown teardown = new Teardown(call, records);
    BindMounts binding = new BindMounts(call, records);
    List<MountEntry> table = host.mounts().table();
    Path path =
        movedTo.orElseGet(() -> new MovedTargets(host, records, table).locate(record, target));
    boolean mounted = !path.equals(target) || BindMounts.isBound(record, path, table);
    boolean stagedByUs = record.stagingPath.startsWith(records.stagingRoot());
    if (stagedByUs && record.isRaw() && teardown.users(record).stream().allMatch(path::equals)) {
      teardown.refuseIfRawIsHeld(record);
    }
    if (movedTo.isEmpty() && !path.equals(target)) {
      call.scope().notice(target + " has moved to " + path);
    }
    binding.disconnect(record, target, path);
    new RememberedMounts(host).forget(target);
    // The last target stays in the record until the unstage has succeeded, so that a repeated
    // unmount can still find the volume by that path.
    if (stagedByUs && teardown.users(record).isEmpty()) {
      teardown.unstage(record);
    } else {
      binding.forget(record, target);
    }
    return mounted;
  }

  /** Returns the plugin on record for a target. It never looks at the target, which may hang. */
  public Optional<String> likelyPluginOf(Path target) {
    try {
      return records.holding(target.toAbsolutePath().normalize()).map(record -> record.pluginId);
    } catch (StorageException reportedByTheUnmount) {
      return Optional.empty();
    }
  }

  /** Notes a volume's new size, if it is staged here. The caller holds its lock. */
  public void noteSize(Volume volume, long sizeBytes) {
    records
        .find(invoker.plugins().get(volume.driver()).id(), volume.handle())
        .ifPresent(record -> records.noteSize(record, sizeBytes));
  }

  /** Unstages a volume that has no user left, as after a reboot or a crash. */
  public void releaseLeftovers(Volume volume) {
    releaseLeftovers(volume, (call, record) -> new Teardown(call, records).unstage(record));
  }

  private void releaseLeftovers(Volume volume, BiConsumer<PluginCall, NodeRecord> unstage) {
    new VolumeMounts(invoker, records).recover(volume);
    String pluginId = invoker.plugins().get(volume.driver()).id();
    if (records
        .find(pluginId, volume.handle())
        .filter(record -> record.stagingPath.startsWith(records.stagingRoot()))
        .isPresent()) {
      invoker.runLocked(
          volume,
          Operation.UNSTAGE,
          call ->
              records
                  .find(pluginId, volume.handle())
                  .ifPresent(record -> unstage.accept(call, record)));
    }
  }

  /** A volume that never reached a path must not keep that path's unmount from succeeding. */
  private void unstageUnlessHeld(PluginCall call, NodeRecord record) {
    try {
      new Teardown(call, records).unstage(record);
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.IN_USE) {
        throw e;
      }
      call.scope()
          .notice(
              "could not clean up after a failed mount at this path; a later unmount or delete will: "
                  + e.getMessage());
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
    new FormatMarkers(host.home(), records).remove(pluginId, volume);
  }

  /** Lets a new volume be formatted, though an earlier one with its handle had a file system. */
  public void noteNew(Volume volume) {
    new FormatMarkers(host.home(), records)
        .removeStale(invoker.plugins().get(volume.driver()).id(), volume);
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

  private boolean unmountUnrecorded(Path target) {
    List<MountEntry> table = host.mounts().table();
    Optional<MountEntry> held = MountTable.at(table, target);
    if (held.isEmpty()) {
      boolean ours =
          MountPoints.linkTarget(target)
              .filter(directory -> directory.startsWith(host.home().resolve("plugins")))
              .isPresent();
      if (ours) {
        PrivateFiles.delete(target);
      }
      return ours;
    }
    Path root = records.stagingRoot();
    Optional<Path> readDevice = RawDevices.underView(host.commands(), held.get());
    Path inside =
        table.stream()
            .filter(entry -> entry.target().startsWith(root))
            .filter(
                entry ->
                    MountPoints.isViewOf(held.get(), entry)
                        || (entry.deviceNumber().equals(held.get().deviceNumber())
                            && RawDevices.behind(entry, true).equals(readDevice)))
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
        Subject.other(target.toString()),
        Optional.of(
            PluginCall.volumeLockOfKey(inside.getName(0).toString(), inside.getName(1).toString())),
        PluginInvoker.done(
            call -> {
              Optional<UnrecordedStaging> unneeded =
                  UnrecordedStaging.at(stagingPath, call, records)
                      .filter(staging -> staging.users().stream().allMatch(target::equals));
              unneeded.ifPresent(UnrecordedStaging::refuseIfRawIsHeld);
              new BindMounts(call, records).unpublish(Optional.empty(), target);
              unneeded.ifPresent(UnrecordedStaging::unstage);
              if (unneeded.isPresent() && call.plugin().find(Attacher.class).isPresent()) {
                call.scope()
                    .notice(
                        "this node's record was lost, so it is still attached: detach it by force");
              }
            }));
    return true;
  }

  private static StorageException mounted(NodeRecord record) {
    return ErrorKind.IN_USE.error(
        "volume %s is mounted at %s: unmount it first",
        record.volume.name(), record.targets().stream().findFirst().orElse(record.stagingPath));
  }
}
