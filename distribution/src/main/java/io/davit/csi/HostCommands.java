package io.davit.csi;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs programs as if the host had started them: its own programs, in its namespaces and cgroups. A
 * FUSE client that is started so survives the container that asked for it.
 */
public final class HostCommands implements Commands {
  /** The namespaces to share with the host, and the option of nsenter for each. */
  private static final Map<String, String> NAMESPACES =
      new TreeMap<>(
          Map.of(
              "mnt",
              "--mount",
              "net",
              "--net",
              "uts",
              "--uts",
              "ipc",
              "--ipc",
              "cgroup",
              "--cgroup"));

  private static final int CANNOT_LEAVE = 125;
  private static final int NOT_INSTALLED = 127;
  static final String MARK = "davit-host:";

  /**
   * Takes a cgroup list, the root of the hierarchies and a command. The shell moves itself in every
   * hierarchy, of version 1 or 2, and becomes the command, whose words it never interprets.
   */
  static final String JOIN_CGROUPS =
      """
      while IFS=: read -r _ controllers path; do
        root=$2/${controllers#name=}
        [ -n "$controllers" ] || [ -e "$2/cgroup.procs" ] || root=$2/unified
        [ -d "$root" ] || continue
        echo $$ >"$root$path/cgroup.procs" || { echo "$0 cannot join the cgroup $root$path" >&2; exit 125; }
      done <"$1"
      shift 2
      command -v -- "$1" >/dev/null || { echo "$0 $1 is not installed on the host" >&2; exit 127; }
      exec "$@"
      """;

  private static final List<String> SCOPE =
      List.of("systemd-run", "--quiet", "--scope", "--description=Davit mount helper", "--");

  private final Commands local;
  private final List<String> launcher;
  private volatile @Nullable Boolean hasSystemd;

  HostCommands(Commands local, List<String> launcher) {
    this.local = local;
    this.launcher = launcher;
  }

  /** Checks that a process can stand for the host, and returns the wrapper that uses it. */
  public static UnaryOperator<Commands> of(long process) {
    if (process == ProcessHandle.current().pid()) {
      throw ErrorKind.INVALID.error(
          "--host-process %d is this process: the container must share the host's process ids (hostPID)",
          process);
    }
    List<String> launcher = new ArrayList<>(List.of("nsenter", "--target", Long.toString(process)));
    NAMESPACES.forEach(
        (kind, option) -> {
          if (!namespace("self", kind).equals(namespace(Long.toString(process), kind))) {
            launcher.add(option);
          }
        });
    if (launcher.size() == 3) {
      launcher.clear();
    } else {
      launcher.add("--");
    }
    launcher.addAll(
        List.of("sh", "-c", JOIN_CGROUPS, MARK, "/proc/" + process + "/cgroup", "/sys/fs/cgroup"));
    return local -> new HostCommands(local, List.copyOf(launcher));
  }

  /** Fails unless the host has this very folder at the same path. */
  public static void checkShared(long process, Path folder) {
    try {
      Path real = folder.toRealPath();
      Path onHost = Path.of("/proc/" + process + "/root" + real);
      if (Files.exists(onHost) && Files.isSameFile(real, onHost)) {
        return;
      }
    } catch (IOException e) {
      throw ErrorKind.INVALID.error("cannot compare %s with the host's: %s", folder, e);
    }
    throw ErrorKind.INVALID.error(
        "%s is not the host's folder of that path: mount it from the host, by a path without links",
        folder);
  }

  @Override
  public CommandResult run(Command command) {
    Command launched =
        (wantsScope(command) ? command.withLauncher(SCOPE) : command).withLauncher(launcher);
    CommandResult result;
    try {
      result = local.run(launched);
    } catch (StorageException e) {
      // The message names the launcher, which means nothing to a pod's owner.
      throw e.kind() == ErrorKind.OUTCOME_UNKNOWN
          ? e.in("running " + command.arguments().get(0) + " on the host")
          : e;
    }
    Optional<String> obstacle = whyNotEntered(result).or(() -> marked(result, NOT_INSTALLED));
    if (obstacle.isPresent()) {
      throw ErrorKind.UNAVAILABLE.error(
          "cannot run %s: %s", command.arguments().get(0), obstacle.get());
    }
    return CommandResult.of(command, result.exitCode(), result.stdout(), result.stderr());
  }

  @Override
  public boolean has(String program) {
    return run(Command.of("sh", "-c", "command -v -- \"$0\"", program)).succeeded();
  }

  @Override
  public Commands over(SshTarget target) {
    return local.over(target);
  }

  /**
   * Under systemd, what mount leaves running gets a unit of its own. Without one it stays in the
   * host process's cgroup, which serves as well; some versions of systemd-run would expand a "$".
   */
  private boolean wantsScope(Command command) {
    List<String> words = command.arguments();
    if (!words.get(0).equals("mount") || words.stream().anyMatch(word -> word.contains("$"))) {
      return false;
    }
    Boolean known = hasSystemd;
    if (known == null) {
      CommandResult trial =
          local.run(Command.of("true").withLauncher(SCOPE).withLauncher(launcher));
      known = trial.succeeded();
      // A host that could not be entered has told nothing about its systemd.
      if (whyNotEntered(trial).isEmpty()) {
        hasSystemd = known;
      }
    }
    return known;
  }

  /** Returns what kept the launcher out of the host, if anything did. */
  private static Optional<String> whyNotEntered(CommandResult result) {
    if (result.succeeded() || !result.stderr().startsWith("nsenter:")) {
      return marked(result, CANNOT_LEAVE);
    }
    String cause =
        result.stderr().contains("failed to execute sh")
            ? "the host has no shell, which Davit needs to start its programs"
            : "the host cannot be entered: the container must be privileged, and --host-process must be running";
    return Optional.of(cause + " (" + result.summary() + ")");
  }

  /** Returns the message of {@link #JOIN_CGROUPS}, if it was that script that exited so. */
  private static Optional<String> marked(CommandResult result, int exitCode) {
    return result.exitCode() == exitCode && result.stderr().contains(MARK)
        ? Optional.of(result.summary().replace(MARK + " ", ""))
        : Optional.empty();
  }

  private static Path namespace(String process, String kind) {
    try {
      return Files.readSymbolicLink(Path.of("/proc", process, "ns", kind));
    } catch (NoSuchFileException e) {
      throw ErrorKind.INVALID.error(
          "--host-process %s: there is no such process; a container must share the host's process ids (hostPID)",
          process);
    } catch (IOException e) {
      throw ErrorKind.INVALID.error(
          "--host-process %s: its namespaces can be read only with full privileges", process);
    }
  }
}
