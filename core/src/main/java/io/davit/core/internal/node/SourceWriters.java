package io.davit.core.internal.node;

import io.davit.api.Volume;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.calls.PluginCall;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** This node's writers to a volume that is being copied. The caller holds the volume's lock. */
public final class SourceWriters {
  private final PluginCall call;
  private final NodeRecords records;
  private final Optional<NodeRecord> staged;

  /** Takes the id of the plugin that mounts the volume. */
  public SourceWriters(PluginCall call, String mounterId, Volume volume) {
    this.call = call;
    records = new NodeRecords(call.host().home());
    staged = records.find(mounterId, volume.handle());
  }

  /** Returns a place at which the volume can be written. */
  public Optional<Path> any() {
    return staged.flatMap(this::writablePlace);
  }

  public Optional<Path> stagingPath() {
    return staged.map(record -> record.stagingPath);
  }

  /** Runs a step while the volume's file system is frozen, if this node has one mounted. */
  public void whileFrozen(Runnable step) {
    staged
        .filter(record -> record.device.isPresent() && !record.isRaw() && !record.stagedReadOnly)
        .filter(record -> call.host().mounts().at(record.stagingPath).isPresent())
        .ifPresentOrElse(record -> new Freeze(call, record).during(step), step);
  }

  /** Thaws the volume, if a killed try has left it frozen. */
  public void thawLeftovers() {
    staged.ifPresent(record -> new Freeze(call, record).thawLeftovers());
  }

  private Optional<Path> writablePlace(NodeRecord record) {
    List<MountEntry> table = call.host().mounts().table();
    // A client's mounts may be in a mount namespace that this process cannot see.
    boolean inSight = record.stagingPath.startsWith(records.stagingRoot());
    if (inSight && !Staging.isInUse(record, table)) {
      return Optional.empty();
    }
    // A link cannot be made read-only, and a mounted file system writes by itself.
    return record.targets().stream()
        .filter(target -> !record.isReadOnly(target) || record.linkedDirectory.isPresent())
        .findFirst()
        .or(
            () ->
                record
                    .device
                    .filter(device -> !record.stagedReadOnly)
                    .map(device -> record.stagingPath));
  }
}
