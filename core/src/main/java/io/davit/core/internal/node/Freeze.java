package io.davit.core.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.UUID;

/**
 * Freezes a staged file system for a moment. A frozen file system stops every writer, so a keeper
 * process does it, which thaws it even if this one dies. If both die, the next work on the volume
 * does. A file in {@code HOME/frozen}, the mark, stands for each freeze. The caller holds the
 * volume's lock.
 */
final class Freeze {
  /** Freezing first writes out all that is cached. */
  private static final Duration FLUSH_LIMIT = Duration.ofMinutes(10);

  private final PluginCall call;
  private final NodeRecord record;
  private final Commands commands;
  private final Path folder;
  private final String prefix;

  Freeze(PluginCall call, NodeRecord record) {
    this.call = call;
    this.record = record;
    commands = call.host().commands();
    folder = folder(call.host().home());
    prefix = prefix(record);
  }

  static Path folder(Path home) {
    return home.resolve("frozen");
  }

  /** Returns how the names of a volume's marks begin. */
  static String prefix(NodeRecord record) {
    return record.pluginId + "-" + PluginCall.volumeKey(record.volume.handle()) + "-";
  }

  void during(Runnable step) {
    if (!commands.has("fsfreeze")) {
      call.scope().notice("fsfreeze is not installed, so the copy lacks what was not yet synced");
      step.run();
      return;
    }
    thawLeftovers();
    Path mark = folder.resolve(prefix + UUID.randomUUID());
    PrivateFiles.write(mark, (record.stagingPath + "\n").getBytes(UTF_8));
    try {
      freeze(mark);
      step.run();
    } finally {
      try {
        thaw(mark);
      } catch (StorageException e) {
        call.scope().notice("the file system may still be frozen: " + e.getMessage());
      }
    }
  }

  /** Thaws what a process left frozen when it was killed together with its keeper. */
  void thawLeftovers() {
    PrivateFiles.list(folder).stream()
        .filter(mark -> PrivateFiles.name(mark).startsWith(prefix))
        .forEach(this::thaw);
  }

  /** If somebody else has frozen it, as a backup tool's hook does, the keeper removes the mark. */
  private void freeze(Path mark) {
    String pid = Long.toString(ProcessHandle.current().pid());
    String answer =
        commands
            .run(
                Command.of(
                        "sh",
                        "-c",
                        Resources.text(Freeze.class, "freeze.sh"),
                        "freeze",
                        record.stagingPath.toString())
                    .withArguments(mark.toString(), pid)
                    .withTimeout(FLUSH_LIMIT))
            .stdout()
            .strip();
    if (!answer.endsWith("frozen") && !answer.endsWith("resource busy")) {
      throw ErrorKind.FAILED
          .error("the file system of volume %s cannot be frozen", record.volume.name())
          .withDetail(answer);
    }
  }

  /** Has the keeper thaw, which may be in the middle of freezing, and stands in if it has gone. */
  private void thaw(Path mark) {
    try {
      // Emptying needs neither room nor time, so it also works after the deadline.
      Files.newOutputStream(mark, StandardOpenOption.TRUNCATE_EXISTING).close();
    } catch (NoSuchFileException e) {
      return;
    } catch (IOException e) {
      throw PrivateFiles.failure("empty", mark, e);
    }
    Command awaitKeeper = Command.of("sh", "-c", "flock 9 9<\"$1\"", "sh", mark.toString());
    commands.run(awaitKeeper.withTimeout(FLUSH_LIMIT));
    if (Files.exists(mark) && call.host().mounts().at(record.stagingPath).isPresent()) {
      CommandResult result =
          commands.run(Command.of("fsfreeze", "--unfreeze", record.stagingPath.toString()));
      // That is the answer if it is not frozen.
      if (!result.stderr().contains("Invalid argument")) {
        result.orThrow();
      }
    }
    PrivateFiles.delete(mark);
  }
}
