package io.davit.api.host;

import io.davit.api.ErrorKind;

/** Runs programs. Arguments are never read by a shell. */
public interface Commands {
  /**
   * Runs a program to its end and returns, whatever its exit code. At the time limit it is killed,
   * with {@link ErrorKind#OUTCOME_UNKNOWN}; one that is not installed is {@link
   * ErrorKind#UNAVAILABLE}.
   */
  CommandResult run(Command command);

  /** Runs a program that must succeed, and returns its standard output. */
  default String check(String... arguments) {
    return run(Command.of(arguments)).orThrow().stdout();
  }

  /** Returns whether a program is installed where the commands run. */
  boolean has(String program);

  /** Returns commands that run on another host. Connections are made on demand and shared. */
  Commands over(SshTarget target);
}
