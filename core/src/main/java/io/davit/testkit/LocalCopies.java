package io.davit.testkit;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import java.nio.file.Path;
import java.util.function.Function;

/**
 * All that a {@link FakeNode} knows of the local plugin's folders: it builds a copy in {@code
 * .partial-NAME/copy}, and then renames that to {@code NAME}.
 */
final class LocalCopies {
  private static final String WORK = "/plugins/local/volumes/.partial-";

  private LocalCopies() {}

  /** Keeps the commands of other plugins, which may be meant for a server, from real files. */
  static Function<Command, CommandResult> only(Function<Command, CommandResult> program) {
    return command ->
        command.arguments().stream().anyMatch(word -> word.contains(WORK))
            ? program.apply(command)
            : CommandResult.of(command, 127, "", command.arguments().get(0) + " is not scripted");
  }

  /** Returns the path that a file has once its copy is whole. */
  static Path finalPath(Path file) {
    return Path.of(file.toString().replaceFirst("/\\.partial-([^/]+)/copy/", "/$1/"));
  }
}
