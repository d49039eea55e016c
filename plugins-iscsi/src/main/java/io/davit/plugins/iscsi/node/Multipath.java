package io.davit.plugins.iscsi.node;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.plugins.iscsi.node.Session.Block;
import io.davit.plugins.iscsi.node.Session.Unit;
import jakarta.inject.Inject;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;

/** Asks multipathd for changes. It acts in its own time, so callers watch sysfs for the result. */
final class Multipath {
  private static final Duration LIMIT = Duration.ofSeconds(45);

  private static final Pattern MAPS_EVERY_DISK =
      Pattern.compile("(?m)^\\s*find_multipaths\\s+\"?(no|off|greedy)\"?\\s*$");

  private final Commands commands;

  @Inject
  Multipath(Commands commands) {
    this.commands = commands;
  }

  boolean isInstalled() {
    return commands.has("multipathd");
  }

  boolean isRunning() {
    return isInstalled() && run("multipathd", "show", "daemon").stdout().contains("pid ");
  }

  /** Returns whether this host's settings put the disk into a map even if it has one path. */
  boolean claims(Block disk) {
    // Under "off" the daemon maps every disk, while -c admits only those that it has seen before.
    return MAPS_EVERY_DISK.matcher(run("multipathd", "show", "config").stdout()).find()
        || run("multipath", "-c", disk.path().toString()).succeeded();
  }

  /** Asks for a map of these paths. Returns false if the host's blacklist rules all of them out. */
  boolean add(List<Unit> paths) {
    List<Block> disks = paths.stream().flatMap(unit -> unit.disk().stream()).toList();
    // Under "find_multipaths strict", Debian's default, only a listed WWID gets a map.
    disks.stream().findFirst().ifPresent(disk -> run("multipath", "-a", disk.path().toString()));
    boolean wanted = false;
    for (Block disk : disks) {
      wanted |= !run("multipathd", "add", "path", disk.name()).stdout().contains("blacklisted");
    }
    return wanted;
  }

  CommandResult resize(Block map) {
    return run("multipathd", "resize", "map", map.mapperName());
  }

  /** Returns whether I/O may wait for a path with no limit, as under "no_path_retry queue". */
  boolean queuesForEver(Block map) {
    // "-" means not set, and the map's features then decide. The other answers are "off", and the
    // checks or seconds that are left.
    String endless = Pattern.quote(map.mapperName()) + "=(on=|-=.*queue_if_no_path).*";
    return isInstalled()
        && run("multipathd", "show", "maps", "raw", "format", "%n=%Q=%f")
            .stdout()
            .lines()
            .anyMatch(line -> line.strip().matches(endless));
  }

  /**
   * Lets I/O that waits for a path fail, as the map cannot be unmounted or removed until it has.
   */
  void stopQueueing(Block map) {
    run("multipathd", "disablequeueing", "map", map.mapperName());
  }

  CommandResult remove(Block map) {
    return run("multipath", "-f", map.mapperName());
  }

  /** Takes the map's WWID off the host's list again. */
  void forget(Block map) {
    run("multipath", "-w", map.uuid().substring("mpath-".length()));
  }

  private CommandResult run(String... arguments) {
    return commands.run(Command.of(arguments).withTimeout(LIMIT));
  }
}
