package io.davit.core.internal.node;

import io.davit.api.Attacher;
import io.davit.api.DevicePaths;
import io.davit.api.Volume;
import io.davit.api.host.MountEntry;
import io.davit.core.Node;
import io.davit.core.Operation;
import io.davit.core.Volumes;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.host.MountTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Says where a volume object is mounted on this node. */
public final class VolumeMounts {
  private final PluginInvoker invoker;
  private final NodeRecords records;

  VolumeMounts(PluginInvoker invoker, NodeRecords records) {
    this.invoker = invoker;
    this.records = records;
  }

  /** Takes a runtime that Davit has built. */
  public static VolumeMounts of(Volumes runtime) {
    return of(runtime.node());
  }

  public static VolumeMounts of(Node node) {
    return ((NodeOperations) node).volumeMounts();
  }

  /** Returns the paths of the mounted volumes that have any, by staging path. */
  public Map<Path, DevicePaths> paths() {
    return new HealthSurvey(invoker, records).paths();
  }

  /** Writes a lost record again, if the volume is still mounted at the runtime's staging path. */
  public void recover(Volume volume) {
    String pluginId = invoker.plugins().get(volume.driver()).id();
    NodeRecord record =
        new NodeRecord(pluginId, volume, records.ownStagingPath(pluginId, volume.handle()));
    if (stagedUnrecorded(record).isPresent()) {
      invoker.runLocked(
          volume,
          Operation.INSPECT,
          call -> stagedUnrecorded(record).ifPresent(staged -> recover(call, record, staged)));
    }
  }

  /** Returns whether the mount table shows a volume that is on record as staged. */
  public boolean isStaged(Volume volume) {
    return records
        .find(invoker.plugins().get(volume.driver()).id(), volume.handle())
        .filter(record -> Staging.isStaged(record, invoker.host().mounts().table()))
        .isPresent();
  }

  /** Returns whether a target still shows the volume that was mounted there. */
  public boolean isMountedAt(Path target) {
    List<MountEntry> table = invoker.host().mounts().table();
    return MountTable.at(table, target).filter(TargetCovers::isCover).isEmpty()
        && records
            .holding(target)
            .filter(record -> BindMounts.isBound(record, target, table))
            .isPresent();
  }

  /** Returns whether a target shows the whole file system of one of this machine's disks. */
  public boolean isOnDevice(Path target) {
    return invoker
        .host()
        .mounts()
        .at(target)
        .filter(entry -> entry.source().startsWith("/dev/") && entry.root().equals("/"))
        .filter(entry -> !entry.type().startsWith("fuse"))
        .isPresent();
  }

  /** Returns a volume's targets on record, and not its twins'; first those that are mounted. */
  public List<Path> targetsOf(String name, String handle) {
    List<MountEntry> table = invoker.host().mounts().table();
    List<Path> mounted = new ArrayList<>();
    List<Path> former = new ArrayList<>();
    for (NodeRecord record : records.all()) {
      for (Path target : record.targets()) {
        if (record.isMountedAs(target, name, handle)) {
          (BindMounts.isBound(record, target, table) ? mounted : former).add(target);
        }
      }
    }
    mounted.addAll(former);
    return mounted;
  }

  private void recover(PluginCall call, NodeRecord record, MountEntry staged) {
    new RecordRecovery(call, records).recover(record, staged, call.host().mounts().table());
    // Only Volumes.mount uses the runtime's own staging path, and it also attaches the volume.
    record.attachedByUs = call.plugin().find(Attacher.class).isPresent();
    records.save(record);
  }

  private Optional<MountEntry> stagedUnrecorded(NodeRecord record) {
    return records.find(record.pluginId, record.volume.handle()).isPresent()
        ? Optional.empty()
        : invoker.host().mounts().at(record.stagedAt());
  }
}
