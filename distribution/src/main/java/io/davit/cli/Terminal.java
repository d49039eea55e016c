package io.davit.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** Tells whether a person has typed this command, and asks them. */
final class Terminal {
  /** Programs that only pass a command on. */
  private static final Set<String> WRAPPERS =
      Set.of("sudo", "doas", "su", "runuser", "env", "time", "timeout", "kubectl");

  private static final Set<String> SHELLS = Set.of("sh", "dash", "bash", "zsh");

  /** Some fields of {@code /proc/PID/stat}. */
  private record Job(String program, long parent, long group, long foregroundGroup) {
    static Job of(long pid) throws IOException {
      String line = read(pid, "stat");
      int end = line.lastIndexOf(')');
      String[] fields = line.substring(end + 2).split(" ", -1);
      return new Job(
          line.substring(line.indexOf('(') + 1, end),
          Long.parseLong(fields[1]),
          Long.parseLong(fields[2]),
          Long.parseLong(fields[5]));
    }
  }

  private Terminal() {}

  /**
   * Returns whether somebody is there to answer. A script that was started on a terminal has that
   * terminal too, but unlike a shell's prompt it runs its commands in its own process group.
   */
  static boolean isAttended() {
    if (!Progress.isTerminal(0) || !Progress.isTerminal(2)) {
      return false;
    }
    try {
      Job job = Job.of(ProcessHandle.current().pid());
      if (job.group() != job.foregroundGroup()) {
        return false;
      }
      while (job.parent() != 0) {
        Job parent = Job.of(job.parent());
        if (!passesOn(job.parent(), parent.program())) {
          return parent.group() != job.group();
        }
        job = parent;
      }
      return true;
    } catch (IOException hidden) {
      return true;
    }
  }

  /** Returns whether the answer to a question is yes. The end of the input is a no. */
  static boolean confirms(String question, PrintWriter err) {
    err.print(question + " [y/N] ");
    err.flush();
    try {
      String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
      return answer != null && answer.strip().matches("(?i)y|yes");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean passesOn(long pid, String program) throws IOException {
    return WRAPPERS.contains(program)
        || (SHELLS.contains(program) && read(pid, "cmdline").matches("(?s)[^\0]*\0-[a-z]*c\0.*"));
  }

  private static String read(long pid, String file) throws IOException {
    return new String(Files.readAllBytes(Path.of("/proc", String.valueOf(pid), file)), UTF_8);
  }
}
