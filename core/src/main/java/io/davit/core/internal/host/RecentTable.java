package io.davit.core.internal.host;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.MountEntry;
import io.davit.api.host.SshTarget;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A call's last reading of the mount table, which spares the checks before a mount from each
 * reading it again. The kernel takes milliseconds to write a table of a thousand lines.
 *
 * <p>The reading ends when the call takes a lock, runs a program that could change a mount, or has
 * let a moment pass. Only the checks before a mount use it, and no plugin can read it.
 */
final class RecentTable {
  private static final Duration MOMENT = Duration.ofSeconds(1);

  private KernelTable.@Nullable Reading reading;
  private long readAt;
  private boolean forgotten;

  /** Times are those of {@link System#nanoTime}. */
  void keep(KernelTable.Reading next, long began) {
    close();
    reading = next;
    readAt = began;
    forgotten = false;
  }

  Optional<List<MountEntry>> at(long now) {
    return Optional.ofNullable(reading)
        .filter(unused -> !forgotten && now - readAt < MOMENT.toNanos())
        .map(KernelTable.Reading::table);
  }

  void forget() {
    forgotten = true;
  }

  /**
   * Asks the kernel for the mount that one program has just made. If it is there, the reading goes
   * on with it. False proves nothing.
   */
  boolean gains(Path target) {
    if (reading == null) {
      return false;
    }
    List<MountEntry> added = reading.added();
    if (MountTable.at(added, target).isEmpty()) {
      return false;
    }
    List<MountEntry> table = new ArrayList<>(reading.table());
    table.addAll(added);
    reading = new KernelTable.Reading(Collections.unmodifiableList(table), reading.rest());
    forgotten = false;
    return true;
  }

  void close() {
    Optional.ofNullable(reading).ifPresent(KernelTable.Reading::close);
    reading = null;
  }

  /** Wraps commands so that each ends its call's reading, unless it only looks. */
  static Commands endedBy(Commands commands, CurrentCall calls) {
    return new Commands() {
      @Override
      public CommandResult run(Command command) {
        if (!command.arguments().get(0).equals("stat")) {
          calls.recentTable().ifPresent(RecentTable::forget);
        }
        return commands.run(command);
      }

      @Override
      public boolean has(String program) {
        return commands.has(program);
      }

      @Override
      public Commands over(SshTarget target) {
        return commands.over(target);
      }
    };
  }
}
