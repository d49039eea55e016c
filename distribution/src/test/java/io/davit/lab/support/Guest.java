package io.davit.lab.support;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The emulated machine of {@code lab/servers/guest.sh}. */
public final class Guest {
  private Guest() {}

  /** Returns a path that this machine and the guest can both read and write. */
  public static Path shared(String name) {
    return Archive.labState("share").resolve(name);
  }

  /** Returns the command that runs a program in the guest. */
  public static List<String> command(List<String> program) {
    String script = Archive.ROOT.resolve("lab/servers/guest.sh").toString();
    return Stream.concat(Stream.of(script, "exec"), program.stream()).toList();
  }

  /** Runs a script in the guest, whatever its exit code. */
  public static Shell.Result run(String script) {
    return Shell.run(command(List.of("bash", "-euo", "pipefail", "-c", script)), "");
  }

  /** Runs a script that must succeed, and returns its output without the final newline. */
  public static String bash(String script) {
    return run(script).ok().strip();
  }
}
