package io.davit.api.host;

import io.davit.api.ErrorKind;

/** How a program ended, and what it printed. */
public final class CommandResult {
  private static final int QUOTED_LENGTH = 1000;

  private final Command command;
  private final int exitCode;
  private final String stdout;
  private final String stderr;

  private CommandResult(Command command, int exitCode, String stdout, String stderr) {
    this.command = command;
    this.exitCode = exitCode;
    this.stdout = stdout;
    this.stderr = stderr;
  }

  public static CommandResult of(Command command, int exitCode, String stdout, String stderr) {
    return new CommandResult(command, exitCode, stdout, stderr);
  }

  public int exitCode() {
    return exitCode;
  }

  public boolean succeeded() {
    return exitCode == 0;
  }

  /** Returns the standard output as printed, for parsing. Quote {@link #summary} instead. */
  public String stdout() {
    return stdout;
  }

  /** Returns the standard error as printed, for parsing. Quote {@link #summary} instead. */
  public String stderr() {
    return stderr;
  }

  /** Returns the end of what it printed, on one line and with the command's secrets masked. */
  public String summary() {
    String text = command.mask(stdout + "\n" + stderr).strip().replaceAll("\\s+", " ");
    return text.substring(Math.max(0, text.length() - QUOTED_LENGTH));
  }

  /**
   * Returns this result if the exit code is 0, and otherwise throws {@link ErrorKind#FAILED} with
   * what the program printed.
   */
  public CommandResult orThrow() {
    if (!succeeded()) {
      throw ErrorKind.FAILED
          .error("%s exited with %d: %s", command.arguments().get(0), exitCode, summary())
          .withDetail(command.toString());
    }
    return this;
  }
}
