package io.davit.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Runs the programs that copy files, since the files of a {@link FakeNode} are real ones. */
final class RealPrograms {
  private RealPrograms() {}

  /** Also waits for what the command would leave in the background, so that tests can repeat. */
  static CommandResult runToTheEnd(Command command) {
    List<String> words = new ArrayList<>(command.arguments());
    boolean detaches = words.contains("--fork");
    if (detaches) {
      words.add(words.indexOf("--fork"), "--wait");
    }
    try {
      ProcessBuilder builder = new ProcessBuilder(words).redirectErrorStream(true);
      builder.environment().put("LC_ALL", "C");
      Process process = builder.start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      return process.onExit().join().exitValue() == 0 || detaches
          ? CommandResult.of(command, 0, output, "")
          : CommandResult.of(command, process.exitValue(), "", output);
    } catch (IOException e) {
      throw ErrorKind.UNAVAILABLE
          .error("the program %s is not installed", words.get(0))
          .withCause(e);
    }
  }
}
