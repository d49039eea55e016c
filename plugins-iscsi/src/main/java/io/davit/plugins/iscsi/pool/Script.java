package io.davit.plugins.iscsi.pool;

import io.davit.api.host.Command;
import io.davit.plugins.iscsi.lun.Chap;
import io.davit.plugins.iscsi.lun.Resources;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Steps for the target host: programs, and the functions of {@code steps.sh} and {@code copies.sh}.
 * It travels as standard input, which keeps passwords out of argument lists and costs one round
 * trip.
 */
final class Script {
  private static final String FUNCTIONS = Resources.text(Script.class, "steps.sh");
  private static final String COPY_FUNCTIONS = Resources.text(Script.class, "copies.sh");

  private final List<String> lines = new ArrayList<>();
  private Chap hidden = Chap.none(Chap.SESSION);

  Script add(String step, String... arguments) {
    return add(step, List.of(arguments));
  }

  Script add(String step, List<String> arguments) {
    lines.add(
        Stream.concat(Stream.of(step), arguments.stream().map(Script::quote))
            .collect(Collectors.joining(" ")));
    return this;
  }

  Script addAll(Script more) {
    lines.addAll(more.lines);
    return this;
  }

  Script hiding(Chap chap) {
    hidden = chap;
    return this;
  }

  boolean isEmpty() {
    return lines.isEmpty();
  }

  /** A shell runs nothing of a group before it has read all of it, so half a script is harmless. */
  String toText() {
    boolean copies = lines.stream().anyMatch(line -> line.startsWith("copy_"));
    return FUNCTIONS
        + (copies ? COPY_FUNCTIONS : "")
        + "\n{ # steps\n"
        + String.join("\n", lines)
        + "\n} </dev/null";
  }

  Command toCommand() {
    return hidden.hiddenIn(Command.of("sh", "-s", "steps").withInput(toText() + "\n"));
  }

  private static String quote(String word) {
    return "'" + word.replace("'", "'\\''") + "'";
  }
}
