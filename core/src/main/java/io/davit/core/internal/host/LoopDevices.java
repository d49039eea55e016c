package io.davit.core.internal.host;

import io.davit.api.ErrorKind;
import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Runs {@code losetup}, and reads the devices that it names. */
public final class LoopDevices {
  private LoopDevices() {}

  /** Puts a free device on a file, and returns it. */
  public static Path attach(Commands commands, Path file, String... options) {
    Command command = Command.of("losetup", "--find", "--show").withArguments(options);
    return parse(commands.run(command.withArguments(file.toString())).orThrow().stdout());
  }

  /** Returns the devices on a file; none where the program is not installed. */
  public static List<Path> on(Commands commands, Path file) {
    return rows(commands, file, "NAME").map(LoopDevices::parse).toList();
  }

  /** Returns those devices on a file that refuse writes. */
  public static List<Path> readOnlyOn(Commands commands, Path file) {
    return rows(commands, file, "RO,NAME")
        .filter(row -> !row.startsWith("0 "))
        .map(row -> parse(row.replaceFirst("^1 ", "")))
        .toList();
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
