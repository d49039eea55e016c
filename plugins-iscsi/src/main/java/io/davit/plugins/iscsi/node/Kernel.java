package io.davit.plugins.iscsi.node;

import io.davit.api.Backoff;
import io.davit.api.Request;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.MountEntry;
import io.davit.api.host.Mounts;
import io.davit.plugins.iscsi.lun.Resources;
import io.davit.plugins.iscsi.node.Session.Block;
import io.davit.plugins.iscsi.node.Session.Unit;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The kernel's SCSI devices. Even sysfs is reached by commands, as a write to it can hang. */
final class Kernel {
  private static final String SESSIONS = Resources.text(Kernel.class, "sessions.sh");
  private static final String OPENERS = Resources.text(Kernel.class, "openers.sh");

  private final Commands commands;
  private final Mounts mounts;

  @Inject
  Kernel(Commands commands, Mounts mounts) {
    this.commands = commands;
    this.mounts = mounts;
  }

  /** Returns the pauses between looks at something that takes the kernel or udev a moment. */
  static Backoff backoff(Request request) {
    return Backoff.doubling(request, Duration.ofMillis(25), Duration.ofSeconds(1));
  }

  /** Reads the sessions with one target, or with any if the name is empty. */
  SessionReport read(String target) {
    return SessionReport.parse(
        commands
            .run(Command.of("sh", "-s", "sessions", target).withInput(SESSIONS))
            .orThrow()
            .stdout());
  }

  /** Looks for this LUN alone, so that the target's other disks stay away from this node. */
  void scan(Session session, int lun) {
    write("/sys/class/scsi_host/" + session.host() + "/scan", "0 " + session.targetId() + " " + lun)
        .orThrow();
  }

  /** Asks the target again for the disk's identity and size. */
  boolean rescan(Unit unit) {
    return write(folder(unit) + "rescan", "1").succeeded();
  }

  /** Asks for a path's removal. It may have gone by itself, so the caller checks afterwards. */
  void delete(Unit unit) {
    write(folder(unit) + "delete", "1");
  }

  /**
   * Waits a while for udev to identify a new disk, since multipath judges it by what udev found.
   */
  void awaitUdev(Block disk) {
    if (commands.has("udevadm")) {
      commands.run(
          Command.of(
              "udevadm",
              "settle",
              "--timeout=10",
              "--exit-if-exists=/run/udev/data/b" + disk.number()));
    }
  }

  void flush(Block block) {
    commands.check("blockdev", "--flushbufs", block.path().toString());
  }

  boolean canOpen(Block block) {
    return commands.run(Command.of("blockdev", "--getsize64", block.path().toString())).succeeded();
  }

  /** Returns where one of these paths, or anything on them, is mounted or bound as a device. */
  Optional<Path> mountOf(List<Unit> units, SessionReport snapshot) {
    List<Block> blocks = blocks(units);
    if (blocks.isEmpty()) {
      return Optional.empty();
    }
    return mounts.table().stream()
        .filter(entry -> blocks.stream().anyMatch(block -> uses(entry, block)))
        .map(MountEntry::target)
        .filter(target -> !snapshot.staleBinds().containsKey(target.toString()))
        .findFirst();
  }

  /** Says what keeps these paths in use, if anything does. */
  Optional<String> userOf(List<Unit> units, SessionReport snapshot) {
    return mountOf(units, snapshot)
        .map(target -> "it is mounted at " + target)
        .or(
            () ->
                blocks(units).stream()
                    .filter(block -> snapshot.liveFileSystems().contains(block.name()))
                    .findFirst()
                    .map(
                        block ->
                            block.path()
                                + " is mounted in another mount namespace, or was unmounted lazily and has open files"))
        .or(
            () ->
                blocks(units).stream()
                    .filter(block -> snapshot.kernelUsers().containsKey(block.name()))
                    .findFirst()
                    .map(
                        block ->
                            block.path()
                                + " is used by "
                                + snapshot.kernelUsers().get(block.name())))
        .or(
            () ->
                blocks(units).stream()
                    .filter(Block::isForeign)
                    .findFirst()
                    .map(
                        block ->
                            (block.path() + " " + block.mapperName()).strip() + " is built on it"));
  }

  /** Names a process that has one of these paths, or anything on them, open. */
  Optional<String> openerOf(List<Unit> units) {
    Map<String, Block> byNumber = new TreeMap<>();
    blocks(units).forEach(block -> byNumber.put(block.number(), block));
    if (byNumber.isEmpty()) {
      return Optional.empty();
    }
    Command command =
        Command.of("sh", "-s", "openers").withArguments(byNumber.keySet().toArray(String[]::new));
    for (String line :
        commands.run(command.withInput(OPENERS)).orThrow().stdout().lines().toList()) {
      String[] words = line.split(" ", 3);
      Block block = byNumber.get(words[0]);
      // multipathd keeps every path open, and lets go of one that is removed.
      if (block != null && words.length == 3 && !words[2].equals("multipathd")) {
        return Optional.of(
            "process %s (%s) has %s open".formatted(words[1], words[2], block.path()));
      }
    }
    return Optional.empty();
  }

  private static boolean uses(MountEntry entry, Block block) {
    return entry.deviceNumber().equals(block.number())
        || block.isAt(entry.source())
        || (entry.type().endsWith("tmpfs") && entry.root().equals("/" + block.name()));
  }

  private static List<Block> blocks(List<Unit> units) {
    return units.stream().flatMap(unit -> unit.blocks().stream()).toList();
  }

  private static String folder(Unit unit) {
    return "/sys/class/scsi_device/" + unit.address() + "/device/";
  }

  private CommandResult write(String file, String value) {
    return commands.run(Command.of("tee", file).withInput(value + "\n"));
  }
}
