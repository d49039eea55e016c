package io.davit.core.internal.node;

import io.davit.core.Problem;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Finds the marks of a {@link Freeze} that no process is left to end. */
public record ForgottenFreezes(Path home) {
  /** A mark is written just before its keeper starts. */
  private static final Duration KEEPERS_START = Duration.ofSeconds(1);

  public List<Problem> problems() {
    List<Path> suspects = withoutKeeper(PrivateFiles.list(Freeze.folder(home)));
    if (suspects.isEmpty()) {
      return List.of();
    }
    try {
      Thread.sleep(KEEPERS_START.toMillis());
    } catch (InterruptedException e) {
      throw CallScope.interrupted();
    }
    return withoutKeeper(suspects).stream().filter(Files::exists).map(this::describe).toList();
  }

  /** A keeper has its mark among its arguments. A mark's name holds a UUID. */
  private static List<Path> withoutKeeper(List<Path> marks) {
    if (marks.isEmpty()) {
      return marks;
    }
    List<String> commands =
        ProcessHandle.allProcesses()
            .flatMap(process -> process.info().commandLine().stream())
            .filter(command -> command.contains("fsfreeze"))
            .toList();
    return marks.stream()
        .filter(mark -> commands.stream().noneMatch(line -> line.contains(PrivateFiles.name(mark))))
        .toList();
  }

  private Problem describe(Path mark) {
    Optional<NodeRecord> staged =
        new NodeRecords(home)
            .all().stream()
                .filter(record -> PrivateFiles.name(mark).startsWith(Freeze.prefix(record)))
                .findFirst();
    String message =
        staged
            .map(
                record ->
                    "the file system of volume %s may have been left frozen, which stops its writers; run: fsfreeze --unfreeze %s; rm %s"
                        .formatted(record.volume.name(), record.stagingPath, mark))
            .orElse(
                "a volume that is no longer staged has left the mark of a freeze; run: rm " + mark);
    return Problem.of(Problem.Kind.LEFT_FROZEN, mark.toString(), message);
  }
}
