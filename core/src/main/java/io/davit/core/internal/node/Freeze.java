package io.davit.core.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.UUID;

/**
 * Freezes a staged file system for a moment. A frozen file system stops every writer, so three
 * things thaw it: this class, a keeper process if this one dies, and the next work on the volume if
 * both do. A file in {@code HOME/frozen} stands for each freeze. The caller holds the volume's
 * lock.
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
      boolean ours = freeze(mark);
      try {
        step.run();
      } finally {
        if (ours) {
          thawOrLeaveToKeeper(mark);
        }
      }
    } finally {
      tellKeeper(mark);
    }
  }

  /** Thaws what a process left frozen when it was killed together with its keeper. */
  void thawLeftovers() {
    for (Path mark : PrivateFiles.list(folder)) {
      if (PrivateFiles.name(mark).startsWith(prefix)) {
        if (call.host().mounts().at(record.stagingPath).isPresent()) {
          // This fails if it is not frozen, which is as good.
          commands.run(unfreeze());
        }
        PrivateFiles.delete(mark);
      }
    }
  }

  /** Returns false if somebody else has frozen it, as a backup tool's hook does. */
  private boolean freeze(Path mark) {
    String pid = Long.toString(ProcessHandle.current().pid());
    String answer =
        commands
            .run(
                Command.of("sh", "-c", script(), "freeze", record.stagingPath.toString())
                    .withArguments(mark.toString(), pid)
                    .withTimeout(FLUSH_LIMIT))
            .stdout()
            .strip();
    if (!answer.endsWith("frozen") && !answer.contains("resource busy")) {
      throw ErrorKind.FAILED
          .error("the file system of volume %s cannot be frozen", record.volume.name())
          .withDetail(answer);
    }
    return answer.endsWith("frozen");
  }

  private void thawOrLeaveToKeeper(Path mark) {
    try {
      if (commands.run(unfreeze()).succeeded()) {
        PrivateFiles.delete(mark);
      }
    } catch (StorageException e) {
      call.scope().notice("the file system is thawed in the background: " + e.getMessage());
    }
  }

  private Command unfreeze() {
    return Command.of("fsfreeze", "--unfreeze", record.stagingPath.toString());
  }

  /** Empties the mark if it is still there. That needs neither room nor time. */
  private void tellKeeper(Path mark) {
    try {
      Files.newOutputStream(mark, StandardOpenOption.TRUNCATE_EXISTING).close();
    } catch (IOException e) {
      if (Files.exists(mark)) {
        call.scope().notice("the file system may stay frozen for a minute: " + e);
      }
    }
  }

  private static String script() {
    try (InputStream in = requireNonNull(Freeze.class.getResourceAsStream("freeze.sh"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
