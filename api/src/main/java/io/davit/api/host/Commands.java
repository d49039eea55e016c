package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;

/** Runs programs. Arguments are never read by a shell. */
public interface Commands {
  /**
   * Runs a program to its end and returns, whatever its exit code.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the program is not installed, or
   *     {@link ErrorKind#FAILED} if it cannot be started. {@link ErrorKind#OUTCOME_UNKNOWN} if it
   *     was killed: at its time limit or the call's deadline, on an interrupt, or for printing more
   *     than 16 MiB. {@link #over} lists the errors of SSH.
   */
  CommandResult run(Command command);

  /**
   * Runs a program that must succeed, and returns its standard output.
   *
   * @throws StorageException {@link ErrorKind#FAILED} if its exit code is not 0; otherwise as
   *     {@link #run} does
   */
  default String check(String... arguments) {
    return run(Command.of(arguments)).orThrow().stdout();
  }

  /**
   * Returns whether a program is installed where the commands run.
   *
   * @throws StorageException only on another host, as {@link #over} lists
   */
  boolean has(String program);

  /**
   * Returns commands that run on another host. Connections are made on demand and shared, so this
   * method does not fail. Running a command there can fail in these ways too:
   *
   * <ul>
   *   <li>{@link ErrorKind#UNAVAILABLE}: the host cannot be reached.
   *   <li>{@link ErrorKind#DENIED}: it shows another host key, refuses the private key, or has an
   *       address that the operator has barred.
   *   <li>{@link ErrorKind#INVALID}: a key, the user or the port is malformed.
   *   <li>{@link ErrorKind#UNSUPPORTED}: the command sets an environment variable.
   *   <li>{@link ErrorKind#OUTCOME_UNKNOWN}: the connection broke or time ran out after the command
   *       was sent. The program may still be running.
   * </ul>
   */
  Commands over(SshTarget target);
}
