package io.davit.cli;

import io.davit.core.DavitBuilder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** Which of this machine's directories a server lets its clients name. */
final class LocalRootOption {
  @Option(
      names = "--local-root",
      paramLabel = "DIR",
      description = "Allow a local class's path at or below this directory; may be repeated.")
  private List<Path> roots = new ArrayList<>();

  DavitBuilder applyTo(DavitBuilder builder) {
    return DavitCommand.checked(() -> builder.localRoots(roots));
  }
}
