package io.davit.standin.iscsi;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import java.util.function.Supplier;

/** Ends a simulated program with an exit code and a line on standard error. */
final class Exit extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final int code;

  Exit(int code, String message) {
    super(message, null, false, false);
    this.code = code;
  }

  static void unless(boolean condition, int code, String message) {
    if (!condition) {
      throw new Exit(code, message);
    }
  }

  /** Runs a program that returns its standard output. */
  static CommandResult of(Command command, Supplier<String> program) {
    try {
      return CommandResult.of(command, 0, program.get(), "");
    } catch (Exit e) {
      return CommandResult.of(command, e.code, "", e.getMessage() + "\n");
    }
  }
}
