package io.davit.core.internal.node;

import io.davit.api.AccessMode;
import io.davit.api.Attacher;
import io.davit.api.ErrorKind;
import io.davit.api.NodeExpander;
import io.davit.api.PathKeeper;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.MountEntry;
import io.davit.core.MountHealth;
import io.davit.core.MountOptions;
import io.davit.core.Node;
import io.davit.core.NodeId;
import io.davit.core.Operation;
import io.davit.core.StagedVolume;
import io.davit.core.Unmounted;
import io.davit.core.Usage;
import io.davit.core.internal.calls.PluginAttachRequest;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.calls.ReadOnly;
import io.davit.core.internal.calls.Subject;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.MountTable;
import io.davit.core.internal.loading.LoadedPlugin;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;

/** The single steps on a node. Each takes the volume's lock, then the target's. */
public final class NodeOperations implements Node {
  private final PluginInvoker invoker;
  private final HostServices host;
  private final NodeRecords records;
  private final HealthSurvey survey;

  public NodeOperations(PluginInvoker invoker) {
    this.invoker = invoker;
    host = invoker.host();
    records = new NodeRecords(host.home());
    survey = new HealthSurvey(invoker, records);
  }

  @Override
  public NodeId id(String plugin) {
    return invoker.call(
        plugin, Operation.INSPECT, Subject.other(host.nodeName()), PluginAttachRequest::thisNode);
  }

  @Override
  public Optional<Topology> topology(String plugin) {
    return invoker.call(plugin, Operation.INSPECT, Subject.other(host.nodeName()), NodePlace::of);
  }

  @Override
  public void stage(Volume volume, Path stagingPath, MountOptions options) {
    invoker.runLocked(
        volume,
        Operation.STAGE,
        call -> {
          VolumeHolds holds = new CopyHolds(host.home()).of(volume);
          holds.refuseUser(Optional.empty());
          Staging staging = new Staging(call, records);
          StagingPaths paths = new StagingPaths(call, records);
          Path path = checkedStagingPath(call, volume, stagingPath);
          NodeRecord record =
              records
                  .find(call.plugin().id(), volume.handle())
                  .filter(known -> paths.shares(known, volume, path))
                  .map(
                      known ->
                          staging.begin(
                              StagingPaths.keepingWritable(known, volume), known.stagingPath))
                  .orElseGet(() -> staging.begin(volume, path));
          holds.admit(record, options);
          boolean wasStaged = Staging.isStaged(record, host.recentMounts());
          new Teardown(call, records)
              .undoingOnFailure(record, !wasStaged, () -> staging.stage(record, options));
          paths.join(record, path);
        });
  }

  @Override
  public void publish(Volume volume, Path stagingPath, Path target, MountOptions options) {
    invoker.runLocked(
        volume,
        Operation.PUBLISH,
        call -> {
          Path path = MountPoints.canonical(target);
          new BindMounts(call, records)
              .locked(path, () -> publishLocked(call, volume, stagingPath, path, options));
        });
  }

  private void publishLocked(
      PluginCall call, Volume volume, Path stagingPath, Path target, MountOptions options) {
    VolumeHolds holds = new CopyHolds(host.home()).of(volume);
    holds.refuseUser(Optional.empty());
    Path path = new ProtectedPaths(invoker, records).checked(target);
    Staging staging = new Staging(call, records);
    Optional<NodeRecord> known = records.find(call.plugin().id(), volume.handle());
    Path asked = MountPoints.canonical(stagingPath);
    NodeRecord record =
        staging.begin(
            known.map(old -> asStaged(old, volume)).orElse(volume),
            known
                .filter(old -> old.isStagingPath(asked))
                .map(old -> old.stagingPath)
                .orElse(asked));
    if (known.isEmpty() && !Staging.isStaged(record, host.mounts().table())) {
      throw ErrorKind.UNSUPPORTED.error(
          "volume %s is not staged at %s", volume.name(), stagingPath);
    }
    staging.repairIfDead(record);
    List<String> flags = MountFlags.union(MountFlags.of(record.volume), MountFlags.of(volume));
    MountOptions wanted = options.withReadOnly(options.readOnly() || ReadOnly.isReadOnly(volume));
    if (!record.stagedReadOnly) {
      holds.admit(record, wanted);
    }
    new BindMounts(call, records).publish(record, path, wanted, flags);
  }

  @Override
  public void unpublish(String plugin, String handle, Path target) {
    invoker.runLocked(
        plugin,
        handle,
        Operation.UNPUBLISH,
        aboutPath(plugin, handle, target),
        call ->
            new BindMounts(call, records)
                .unpublish(
                    records.find(call.plugin().id(), handle), MountPoints.canonical(target)));
  }

  @Override
  public void unstage(String plugin, String handle, Path stagingPath) {
    invoker.runLocked(
        plugin,
        handle,
        Operation.UNSTAGE,
        aboutHandle(plugin, handle),
        call -> {
          Path path = MountPoints.canonical(stagingPath);
          Optional<NodeRecord> known =
              records.find(call.plugin().id(), handle).filter(record -> record.isStagingPath(path));
          if (known.isEmpty()) {
            UnrecordedStaging.unstage(path, call, records);
          } else if (known.get().otherStagingPaths.isEmpty()) {
            new Teardown(call, records).unstage(known.get());
          } else {
            new StagingPaths(call, records).leave(known.get(), path);
          }
        });
  }

  @Override
  public long expand(String plugin, String handle) {
    return invoker.callLocked(
        plugin,
        handle,
        Operation.EXPAND_ON_NODE,
        aboutHandle(plugin, handle),
        call -> {
          NodeRecord record =
              records
                  .find(call.plugin().id(), handle)
                  .filter(found -> Staging.isStaged(found, host.mounts().table()))
                  .orElseThrow(() -> notMounted(handle));
          return record
              .device
              .map(device -> grow(call, record, device))
              .orElse(record.volume.sizeBytes());
        });
  }

  @Override
  public Usage usage(String plugin, String handle, Path path) {
    return inspect(
        plugin,
        handle,
        path,
        (record, mount) ->
            mount.problem().isPresent()
                ? mount
                : MountedUsage.of(record, mount, host.home(), host.recentMounts()));
  }

  @Override
  public Optional<String> problem(String plugin, String handle, Path path) {
    return inspect(plugin, handle, path, (record, mount) -> mount.problem());
  }

  @Override
  public List<MountHealth> health() {
    return survey.run();
  }

  @Override
  public boolean repair(Volume volume, BooleanSupplier isStillAttached) {
    // Before the lock, since the answer may come from a server that hangs.
    if (mayHavePassedOn(volume) && !isStillAttached.getAsBoolean()) {
      throw ErrorKind.IN_USE.error(
          "another node may have volume %s by now, since nothing confirms that it is still attached here",
          volume.name());
    }
    return invoker.callLocked(
        volume.driver(),
        volume.handle(),
        Operation.STAGE,
        Subject.volume(volume.name()),
        call -> {
          NodeRecord known = live(call, volume.handle());
          return new UnattendedRepair(call, records)
              .run(new Staging(call, records).begin(asStaged(known, volume), known.stagingPath));
        });
  }

  @Override
  public void restorePaths(String plugin, String handle) {
    invoker.runLocked(
        plugin,
        handle,
        Operation.STAGE,
        aboutHandle(plugin, handle),
        call -> {
          PathKeeper keeper = call.plugin().require(PathKeeper.class, "restore paths");
          NodeRecord record = live(call, handle);
          record.device.ifPresent(
              device ->
                  keeper.restorePaths(NodeRequests.restorePaths(call, record.volume, device)));
        });
  }

  @Override
  public List<StagedVolume> staged() {
    return List.copyOf(records.all());
  }

  @Override
  public Optional<StagedVolume> staged(String plugin, String handle) {
    return recordOf(plugin, handle).map(StagedVolume.class::cast);
  }

  @Override
  public List<Path> targets(Volume volume) {
    VolumeMounts mounts = volumeMounts();
    mounts.recover(volume);
    return List.copyOf(mounts.targetsOf(volume.name(), volume.handle()));
  }

  @Override
  public Unmounted unmount(Path target) {
    return new MountOperations(invoker).unmount(target);
  }

  VolumeMounts volumeMounts() {
    return new VolumeMounts(invoker, records);
  }

  /** Returns whether the volume may have been attached to another node in place of this one. */
  private boolean mayHavePassedOn(Volume volume) {
    LoadedPlugin plugin = invoker.plugins().get(volume.driver());
    Volume staged =
        records.find(plugin.id(), volume.handle()).map(record -> record.volume).orElse(volume);
    boolean isShare =
        staged.volumeMode() == VolumeMode.FILESYSTEM
            && staged.accessModes().contains(AccessMode.READ_WRITE_MANY);
    return plugin.find(Attacher.class).isPresent() && !isShare;
  }

  private NodeRecord live(PluginCall call, String handle) {
    return records
        .find(call.plugin().id(), handle)
        .filter(new MountVerdicts(host)::isLive)
        .orElseThrow(() -> notMounted(handle));
  }

  private static StorageException notMounted(String handle) {
    return ErrorKind.NOT_FOUND.error("volume %s is not mounted on this node", handle);
  }

  // Without the lock: a slow mount of the volume must not hold up reports on it.
  private <T> T inspect(
      String plugin, String handle, Path path, BiFunction<NodeRecord, Probe.Reading, T> report) {
    return invoker.probe(
        plugin,
        aboutPath(plugin, handle, path),
        call -> {
          Path asked = MountPoints.canonical(path);
          NodeRecord record =
              records
                  .find(call.plugin().id(), handle)
                  .filter(found -> found.bound.containsKey(asked) || found.isStagingPath(asked))
                  .orElseThrow(
                      () ->
                          ErrorKind.NOT_FOUND.error(
                              "volume %s is not mounted at %s", handle, path));
          return report.apply(record, read(call, record, asked));
        });
  }

  private Probe.Reading read(PluginCall call, NodeRecord record, Path path) {
    List<MountEntry> table = host.mounts().table();
    boolean isTarget = record.bound.containsKey(path);
    if ((isTarget ? !BindMounts.isBound(record, path, table) : !Staging.isStaged(record, table))
        || MountTable.at(table, path).filter(TargetCovers::isCover).isPresent()) {
      return Probe.Reading.broken(Probe.NOT_MOUNTED, true);
    }
    return new Repair(call, records)
        .read(record, isTarget ? path : record.linkedDirectory.orElse(record.stagedAt()));
  }

  /**
   * The mount options stay as they were staged. The servers may have moved, and a repair needs the
   * new ones.
   */
  private static Volume asStaged(NodeRecord record, Volume volume) {
    Volume asStaged =
        volume.toBuilder()
            .volumeMode(record.volume.volumeMode())
            .fsType(record.volume.fsType().orElse(""))
            .mountOptions(record.volume.mountOptions())
            .readOnly(record.volume.readOnly())
            .build();
    return record.otherStagingPaths.isEmpty()
        ? asStaged
        : StagingPaths.keepingWritable(record, asStaged);
  }

  private Path checkedStagingPath(PluginCall call, Volume volume, Path stagingPath) {
    Path path = MountPoints.canonical(stagingPath);
    // A volume that is there already, as after Volumes.mount, can be staged again to repair it.
    return records
            .find(call.plugin().id(), volume.handle())
            .filter(record -> record.stagingPath.equals(path))
            .isPresent()
        ? path
        : new ProtectedPaths(invoker, records).checked(path);
  }

  private long grow(PluginCall call, NodeRecord record, Path device) {
    if (record.isRaw() && new DeviceGuard(call, records).isLost(record)) {
      throw ErrorKind.UNAVAILABLE.error(
          "volume %s cannot grow here: %s; mount it again",
          record.volume.name(), Probe.DEVICE_GONE);
    }
    call.plugin()
        .find(NodeExpander.class)
        .ifPresent(
            expander ->
                expander.refreshSize(NodeRequests.expandOnNode(call, record.volume, device)));
    if (record.isRaw()) {
      RawDevices.views(host.commands(), device)
          .forEach(view -> host.commands().check("losetup", "--set-capacity", view.toString()));
    } else if (record.stagedReadOnly) {
      throw ErrorKind.IN_USE.error(
          "volume %s is mounted read-only; it will grow at a writable mount", record.volume.name());
    } else {
      new FileSystems(call, records).grow(record, device);
    }
    long size = RawDevices.size(host.commands(), device);
    records.noteSize(record, size);
    return size;
  }

  private Subject aboutHandle(String plugin, String handle) {
    return new Subject(handle, recordOf(plugin, handle).map(record -> record.volume.name()));
  }

  private Subject aboutPath(String plugin, String handle, Path path) {
    return new Subject(
        path.toString(),
        recordOf(plugin, handle).map(record -> record.nameAt(path.toAbsolutePath().normalize())));
  }

  private Optional<NodeRecord> recordOf(String plugin, String handle) {
    return records.find(invoker.plugins().get(plugin).id(), handle);
  }
}
