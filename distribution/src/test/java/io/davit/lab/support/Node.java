package io.davit.lab.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A node of {@code lab/servers/node.sh}. Its text is its name in the cluster. */
public enum Node {
  NODE1,
  NODE2;

  /** The id by which each node's own pods know the process that stands for it. */
  public static final int HOST_PROCESS = 2;

  public static Node named(String name) {
    return valueOf(name.toUpperCase(Locale.ROOT));
  }

  public Node other() {
    return this == NODE1 ? NODE2 : NODE1;
  }

  /** Returns the words that run a command on the node. */
  public List<String> launcher() {
    return List.of(server("node"), toString(), "exec");
  }

  /** Runs a script on the node. */
  public String bash(String script) {
    Stream<String> shell = Stream.of("bash", "-euo", "pipefail", "-c", script);
    return Shell.run(Stream.concat(launcher().stream(), shell).toList(), "").ok().strip();
  }

  /** Returns this machine's id of the process that stands for the node. */
  public String hostProcess() {
    return Shell.run(server("node"), toString(), "host-pid").ok().strip();
  }

  public void restartKubelet() {
    Shell.run(server("node"), toString(), "restart-kubelet").ok();
  }

  /** Registers it as a new Node, with the disks that it had. */
  public void rejoinAs(String name) {
    Shell.run(server("node"), toString(), "rejoin", name).ok();
  }

  /** Parts it from the control plane. Its pods run on, and still reach their storage. */
  public void cutOff() {
    Shell.run(server("node-network"), "cut", toString()).ok();
  }

  public void reconnect() {
    Shell.run(server("node-network"), "mend", toString()).ok();
  }

  /** Returns its mounts of CSI volumes. */
  public List<String> csiMounts() {
    return bash("findmnt -rno TARGET")
        .lines()
        .filter(line -> line.matches(".*/kubernetes\\.io[~/]csi/.*"))
        .toList();
  }

  /** Returns the processes on it, in pods too, whose command line matches. */
  public List<ProcessHandle> processes(String pattern) {
    return ProcessHandle.allProcesses()
        .filter(process -> procFile(process, "cgroup").contains(":/davit-" + this + "/"))
        .filter(
            process -> procFile(process, "cmdline").replace('\0', ' ').matches("(?s)" + pattern))
        .toList();
  }

  /** Returns a file of a process; empty text once it has ended. */
  public static String procFile(ProcessHandle process, String name) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid(), name));
    } catch (IOException ended) {
      return "";
    }
  }

  private static String server(String name) {
    return Archive.ROOT.resolve("lab/servers/" + name + ".sh").toString();
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
