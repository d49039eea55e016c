package io.davit.core.internal.host;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs {@code losetup}, and reads the devices that it names. */
public final class Losetup {
  private static final Duration DETACH_WAIT = Duration.ofSeconds(2);
  private static final int MAX_ATTACH_TRIES = 8;

  private Losetup() {}

  /**
   * Puts a free device on a file, and returns it. A device that was detached by hand may still be
   * bound to a target, which would then show this file, so such a one is passed over.
   */
  public static Path attach(Commands commands, Path file, String... options) {
    Set<String> bound = boundDevices(commands);
    Command find = Command.of("losetup", "--find", "--show").withArguments(options);
    List<String> attached =
        bound.isEmpty()
            ? List.of()
            : commands
                .check("losetup", "--noheadings", "--output", "NAME", "--list")
                .lines()
                .map(String::strip)
                .toList();
    if (attached.containsAll(bound)) {
      return parse(commands.run(find.withArguments(file.toString())).orThrow().stdout());
    }
    for (int number = 0, tries = 1; ; number++) {
      String device = "/dev/loop" + number;
      if (!bound.contains(device) && !attached.contains(device)) {
        CommandResult result =
            commands.run(
                Command.of("losetup")
                    .withArguments(options)
                    .withArguments(device, file.toString()));
        // Another program may have taken it meanwhile.
        if (result.succeeded() || tries++ == MAX_ATTACH_TRIES) {
          result.orThrow();
          return Path.of(device);
        }
      }
    }
  }

  /**
   * Detaches a device, or fails as "in use". Of a device that is held, losetup reports success
   * although the kernel has only noted the wish.
   */
  public static void detach(Commands commands, Request request, Path device) {
    Optional<String> file = backingFile(commands, device);
    CommandResult result = commands.run(Command.of("losetup", "--detach", device.toString()));
    Backoff backoff = Backoff.doubling(request, Duration.ofMillis(5), Duration.ofMillis(500));
    while (backingFile(commands, device)
        .filter(now -> file.isEmpty() || file.get().equals(now))
        .isPresent()) {
      result.orThrow();
      // udev opens a device for a moment after each change.
      if (!backoff.pauseWithin(DETACH_WAIT)) {
        throw ErrorKind.IN_USE.error(
            "%s is in use by a mount or program, so it is still attached", device);
      }
    }
  }

  /** Returns the name of the file behind a device; " (deleted)" may follow it. */
  public static Optional<String> backingFile(Commands commands, Path device) {
    return Optional.of(
            commands
                .run(
                    Command.of(
                        "losetup", "--noheadings", "--output", "BACK-FILE", device.toString()))
                .stdout()
                .strip())
        .filter(name -> !name.isEmpty());
  }

  /** Returns the devices that show all of a file, and that are not waiting to be detached. */
  public static List<Path> lastingOn(Commands commands, Path file, boolean readOnly) {
    String wanted = (readOnly ? "1" : "0") + " 0 0 0 ";
    return rows(commands, file, "RO,AUTOCLEAR,OFFSET,SIZELIMIT,NAME")
        .map(row -> row.replaceAll(" +", " "))
        .filter(row -> row.startsWith(wanted))
        .map(row -> parse(row.substring(wanted.length())))
        .toList();
  }

  /** Returns the devices on a file; none where the program is not installed. */
  public static List<Path> on(Commands commands, Path file) {
    return rows(commands, file, "NAME").map(Losetup::parse).toList();
  }

  /** Returns those devices on a file that refuse writes. */
  public static List<Path> readOnlyOn(Commands commands, Path file) {
    return rows(commands, file, "RO,NAME")
        .filter(row -> !row.startsWith("0 "))
        .map(row -> parse(row.replaceFirst("^1 ", "")))
        .toList();
  }

  private static Set<String> boundDevices(Commands commands) {
    if (!commands.has("findmnt")) {
      return Set.of();
    }
    return commands
        .run(
            Command.of(
                "findmnt",
                "--raw",
                "--noheadings",
                "--types",
                "devtmpfs,tmpfs",
                "--output",
                "FSROOT"))
        .stdout()
        .lines()
        .filter(root -> root.matches("/loop\\d+(//deleted)?"))
        .map(root -> "/dev" + root.replace("//deleted", ""))
        .collect(Collectors.toSet());
  }

  private static Stream<String> rows(Commands commands, Path file, String columns) {
    if (!commands.has("losetup")) {
      return Stream.empty();
    }
    return commands
        .check("losetup", "--noheadings", "--output", columns, "--associated", file.toString())
        .lines()
        .map(String::strip);
  }

  private static Path parse(String line) {
    if (!line.strip().matches("/dev/loop/?\\d{1,9}")) {
      throw ErrorKind.FAILED
          .error("losetup printed something other than a loop device")
          .withDetail(line);
    }
    return Path.of(line.strip());
  }
}
