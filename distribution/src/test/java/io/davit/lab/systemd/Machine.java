package io.davit.lab.systemd;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.util.List;
import java.util.stream.Stream;

/** The emulated machine of {@code lab/servers/systemd-node.sh}. */
final class Machine {
  private static final String SCRIPT =
      Archive.ROOT.resolve("lab/servers/systemd-node.sh").toString();

  private Machine() {}

  /** Runs a script that must succeed, and returns its output without the final newline. */
  static String bash(String script) {
    return exec("", "bash", "-euo", "pipefail", "-c", script).ok().strip();
  }

  /** Runs the archive's command, with a home apart from the agent's. */
  static String davit(String input, String arguments) {
    return exec(
            input,
            "sh",
            "-c",
            "DAVIT_CLASS_CACHE=off /opt/davit/bin/davit --home /var/lib/by-hand " + arguments)
        .ok();
  }

  static void reboot() {
    Shell.run(SCRIPT, "reboot").ok();
  }

  /** Reboots without stopping a unit or unmounting anything. */
  static void reset() {
    Shell.run(SCRIPT, "reboot", "--force", "--force").ok();
  }

  /** Returns a property of each loaded unit whose name matches. */
  static List<String> units(String pattern, String property) {
    return bash("systemctl show -P %s '%s'".formatted(property, pattern))
        .lines()
        .filter(line -> !line.isEmpty())
        .toList();
  }

  /** Returns the state of each path of each multipath map, such as "active". */
  static List<String> paths() {
    return bash("multipathd show paths raw format %t").lines().map(String::strip).toList();
  }

  private static Shell.Result exec(String input, String... program) {
    return Shell.run(Stream.concat(Stream.of(SCRIPT, "exec"), Stream.of(program)).toList(), input);
  }
}
