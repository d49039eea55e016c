package io.davit.cli;

import picocli.CommandLine.Option;

/** {@code -o}, for a command that prints its result. */
final class OutputOption {
  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table, json or yaml.")
  private Output form = Output.TABLE;

  Output form() {
    return form;
  }
}
