package io.davit.lab.support;

import io.davit.cli.Main;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;

/** Runs {@code davit} in the tests' own process, which spares the start of another. */
public final class InProcess {
  private InProcess() {}

  public static Shell.Result run(List<String> arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exit =
        Main.run(new PrintWriter(out), new PrintWriter(err), arguments.toArray(String[]::new));
    return new Shell.Result(arguments, exit, out.toString(), err.toString());
  }
}
