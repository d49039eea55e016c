package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.calls.UserMountOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The options that belong to one mount rather than to its file system. A bind inherits them, but
 * loses them all as soon as it is given one of its own, such as {@code ro}.
 */
final class MountFlags {
  /** The flags that keep a volume's files from doing harm. */
  static final List<String> RESTRICTIONS = List.of("nosuid", "nodev", "noexec", "nosymfollow");

  private static final String STRICT = "strictatime";
  private static final List<String> ALL =
      List.of(
          "nosuid", "nodev", "noexec", "nosymfollow", "noatime", "nodiratime", "relatime", STRICT);

  private MountFlags() {}

  /** Returns the flags that a volume's options turn on, reading them as mount(8) does. */
  static List<String> of(Volume volume) {
    Set<String> flags = new LinkedHashSet<>();
    for (String option : UserMountOptions.split(volume.mountOptions())) {
      switch (option) {
        case "user", "users" -> flags.addAll(List.of("nosuid", "nodev", "noexec"));
        case "owner", "group" -> flags.addAll(List.of("nosuid", "nodev"));
        default -> {
          flags.remove(option.startsWith("no") ? option.substring(2) : "no" + option);
          flags.add(option);
        }
      }
    }
    return union(flags, List.of());
  }

  /** Returns the flags in two lists of options, with the one rule for access times that wins. */
  static List<String> union(Collection<String> first, Collection<String> second) {
    List<String> flags = new ArrayList<>(ALL);
    flags.removeIf(flag -> !first.contains(flag) && !second.contains(flag));
    if (flags.contains(STRICT)) {
      flags.remove("noatime");
    }
    if (flags.contains(STRICT) || flags.contains("noatime")) {
      flags.remove("relatime");
    }
    return List.copyOf(flags);
  }

  /** Returns those flags, {@code ro} among them, that a mount lacks. */
  static List<String> missing(MountEntry entry, List<String> flags) {
    return missing(entry.options(), flags);
  }

  /**
   * Returns whether a mount has its flags where programs run. A container's own table cannot tell:
   * the host's bind reaches it at once, but the flags that the bind then gets never do.
   */
  static boolean holdOnHost(Commands commands, Path target, List<String> flags) {
    CommandResult layers =
        commands.run(
            Command.of(
                "findmnt",
                "--noheadings",
                "--raw",
                "--nocanonicalize",
                "--output=VFS-OPTIONS",
                "--mountpoint=" + target));
    // For a path with no mount it fails in silence.
    if (!layers.succeeded() && !layers.stderr().isBlank()) {
      throw ErrorKind.FAILED.error("cannot read the flags of %s: %s", target, layers.summary());
    }
    return layers.succeeded()
        && layers
            .stdout()
            .lines()
            .reduce((under, over) -> over)
            .filter(options -> missing(List.of(options.split(",")), flags).isEmpty())
            .isPresent();
  }

  private static List<String> missing(List<String> has, List<String> flags) {
    return flags.stream()
        .filter(
            flag ->
                switch (flag) {
                  // The table has no word for strict access times.
                  case STRICT -> has.contains("noatime") || has.contains("relatime");
                  // relatime is the kernel's default, so a mount that has noatime satisfies it.
                  case "relatime" -> !has.contains("relatime") && !has.contains("noatime");
                  default -> !has.contains(flag);
                })
        .toList();
  }
}
