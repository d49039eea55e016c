package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Makes a file system without the recent features that older nodes cannot use. It turns none on, so
 * the rest is as this node's tools and their settings have it.
 */
final class Mkfs {
  /** Oldest first: mke2fs names all of them when it lacks one, and the last is then dropped. */
  private static final List<Pin> EXT4 =
      List.of(new Pin("-O", "^metadata_csum_seed"), new Pin("-O", "^orphan_file"));

  private static final List<Pin> XFS =
      List.of(
          new Pin("-m", "rmapbt=0"),
          new Pin("-m", "metadir=0"),
          new Pin("-i", "nrext64=0"),
          new Pin("-i", "exchange=0"),
          new Pin("-n", "parent=0"));

  private final Command start;
  private final List<Pin> pins;
  private final Path device;

  /** An option that turns a feature off. */
  private record Pin(String flag, String value) {
    boolean isUnknownTo(CommandResult mkfs) {
      return mkfs.stderr()
          .lines()
          .filter(line -> line.matches("(unknown option|Invalid filesystem option set:) .*"))
          .anyMatch(line -> line.endsWith(value));
    }
  }

  /** With {@code again}, it overwrites what an earlier try has left. */
  Mkfs(String type, Path device, boolean again) {
    this.device = device;
    if (FileSystems.EXT.contains(type)) {
      start = Command.of("mkfs." + type, "-q", "-F", "-m0");
      pins = type.equals("ext4") ? EXT4 : List.of();
    } else if (type.equals("xfs")) {
      start = Command.of("mkfs.xfs", again ? "-f" : "-q");
      pins = XFS;
    } else {
      throw ErrorKind.UNSUPPORTED.error(
          "%s is blank, and only ext2, ext3, ext4 and xfs can be created, not %s", device, type);
    }
  }

  String program() {
    return start.arguments().get(0);
  }

  /** A mkfs that is too old for an option says so before it writes, and does not need it. */
  void run(Commands commands) {
    List<Pin> left = new ArrayList<>(pins);
    while (true) {
      Command command = start;
      for (Pin pin : left) {
        command = command.withArguments(pin.flag(), pin.value());
      }
      CommandResult result = commands.run(command.withArguments(device.toString()));
      if (result.succeeded() || !left.removeIf(pin -> pin.isUnknownTo(result))) {
        result.orThrow();
        return;
      }
    }
  }
}
