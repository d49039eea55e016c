package io.davit.core.internal.node;

import io.davit.api.host.MountEntry;
import io.davit.core.internal.host.BlockDevice;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.MountHolders;
import io.davit.core.internal.host.MountTable;
import io.davit.core.internal.node.MountLooks.Kind;
import io.davit.core.internal.node.MountLooks.Spot;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Judges staged volumes by one reading of the mount table. It is slower to call a mount dead than
 * {@link Repair} is: that acts for a new user who needs the mount now, and this for nobody.
 */
final class MountVerdicts {
  static final Probe.Reading STALE_TARGETS =
      Probe.Reading.broken("a target still shows an earlier mount", true);

  /** What a share answers once it cannot reconnect any more. */
  private static final Set<String> LASTING_ERRORS =
      Set.of("Stale file handle", "Transport endpoint is not connected");

  private static final Probe.Reading FINE =
      new Probe.Reading(0, 0, 0, 0, 0, 0, Optional.empty(), false);

  private final HostServices host;
  private final List<MountEntry> table;
  private final Map<Path, MountEntry> mounts = new HashMap<>();
  private @Nullable Set<String> fuseClients;

  MountVerdicts(HostServices host) {
    this.host = host;
    table = host.mounts().table();
    table.forEach(entry -> mounts.put(entry.target(), entry));
  }

  List<MountEntry> table() {
    return table;
  }

  /**
   * Returns false for a record from before a reboot, whose volume may be in use on another node by
   * now, and for one that is not mounted yet.
   */
  boolean isLive(NodeRecord record) {
    return record.linkedDirectory.isPresent()
        || staged(record).isPresent()
        || boundTargets(record).findAny().isPresent()
        || (!record.awaitingRebind.isEmpty()
            && record.deviceIdentity.filter(id -> BlockDevice.isOfThisBoot(id, table)).isPresent());
  }

  /** Returns the staged mount or, if that has gone, a target's. */
  Optional<MountEntry> mountOf(NodeRecord record) {
    return staged(record)
        .or(() -> boundTargets(record).filter(entry -> !TargetCovers.isCover(entry)).findFirst());
  }

  String mountId(NodeRecord record) {
    return mountOf(record).map(MountEntry::deviceNumber).orElse("");
  }

  /** Returns where a program must look, unless the kernel's files tell all. */
  Optional<Spot> spot(NodeRecord record) {
    if (record.linkedDirectory.isPresent()) {
      return Optional.of(new Spot(record.linkedDirectory.get(), "", Kind.SHARE));
    }
    Kind kind = record.isRaw() ? Kind.RAW : record.device.isPresent() ? Kind.DISK : Kind.SHARE;
    return mountOf(record)
        .filter(entry -> kind != Kind.RAW || record.deviceIdentity.isEmpty())
        .map(entry -> new Spot(entry.target(), entry.deviceNumber(), kind));
  }

  /** Judges a volume, given the reading at its {@link #spot} if it has one. */
  Probe.Reading judge(NodeRecord record, Optional<Probe.Reading> seen) {
    Probe.Reading reading = seen.orElse(FINE);
    if (record.linkedDirectory.isPresent()) {
      return reading.problem().map(why -> Probe.Reading.broken(why, false)).orElse(reading);
    }
    if (hasLostItsDevice(record)) {
      return Probe.Reading.broken(Probe.DEVICE_GONE, true);
    }
    if (mountOf(record).isEmpty()) {
      return Probe.Reading.broken(Probe.NOT_MOUNTED, true);
    }
    Optional<MountEntry> staged = staged(record);
    if (!record.isRaw() && staged.filter(MountTable::isRemoved).isPresent()) {
      return Probe.Reading.broken("its directory was removed", true);
    }
    Optional<Probe.Reading> stopped =
        staged.flatMap(entry -> StoppedWrites.of(record, entry, host.commands()));
    if (stopped.isPresent()) {
      return stopped.get();
    }
    if (reading.problem().isPresent()) {
      String why = reading.problem().get();
      return reading.dead() && staged.filter(entry -> mayRecover(record, entry, why)).isPresent()
          ? Probe.Reading.broken("its server does not serve it: " + why, false)
          : reading;
    }
    return staged.filter(entry -> hasStaleTargets(record, entry)).isPresent()
        ? STALE_TARGETS
        : reading;
  }

  /**
   * A file system keeps its device's name from going to another disk, and a raw bind does not. The
   * name may be a link, though, which udev can take from a disk that works.
   */
  boolean hasLostItsDevice(NodeRecord record) {
    if (record.device.isEmpty() || record.deviceIdentity.isEmpty()) {
      return false;
    }
    Optional<String> now = new BlockDevice(host, record.device.get(), table).identity();
    return record.isRaw()
        ? !now.equals(record.deviceIdentity)
        : now.isEmpty()
            && mountOf(record).stream()
                .noneMatch(entry -> BlockDevice.exists(entry.deviceNumber(), table));
  }

  /** A FUSE client without a server gives the same error as the kernel does without a client. */
  private boolean mayRecover(NodeRecord record, MountEntry staged, String error) {
    if (record.device.isPresent()) {
      return false;
    }
    if (!LASTING_ERRORS.contains(error)) {
      return true;
    }
    if (!staged.type().startsWith("fuse")) {
      return false;
    }
    if (fuseClients == null) {
      fuseClients = MountHolders.fuseClientArguments(table);
    }
    return fuseClients.contains(staged.target().toString());
  }

  private boolean hasStaleTargets(NodeRecord record, MountEntry staged) {
    return !record.awaitingRebind.isEmpty()
        || boundTargets(record)
            // A raw reader has a device of its own.
            .filter(entry -> !record.isRaw() || !record.isReadOnly(entry.target()))
            .anyMatch(entry -> !MountPoints.isViewOf(entry, staged));
  }

  private Optional<MountEntry> staged(NodeRecord record) {
    return Optional.ofNullable(mounts.get(record.stagedAt()));
  }

  private Stream<MountEntry> boundTargets(NodeRecord record) {
    return record.targets().stream()
        .flatMap(target -> Stream.ofNullable(mounts.get(target)))
        .filter(record::isShownBy);
  }
}
