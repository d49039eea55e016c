package io.davit.core.internal.host;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.api.host.MountFailedException;
import io.davit.api.host.Mounts;
import io.davit.core.internal.usage.Walkers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Mounts with util-linux, and believes only the kernel's table. */
final class SystemMounts implements Mounts {
  private static final int TRIES_AFTER_A_WALK = 50;
  private static final Duration PAUSE = Duration.ofMillis(20);
  private static final Pattern SECRET_OPTION = Pattern.compile("(?:pass(?:word)?2?|secret)=(.+)");

  private final Commands commands;
  private final CurrentCall calls;
  private final KernelTable kernel;

  SystemMounts(Commands commands, CurrentCall calls, KernelTable kernel) {
    this.commands = commands;
    this.calls = calls;
    this.kernel = kernel;
  }

  @Override
  public List<MountEntry> table() {
    Optional<RecentTable> recent = calls.recentTable();
    if (recent.isEmpty()) {
      return kernel.read();
    }
    long began = System.nanoTime();
    KernelTable.Reading reading = kernel.open();
    recent.get().keep(reading, began);
    return reading.table();
  }

  /** Returns the call's {@link RecentTable}, or else a new reading. */
  List<MountEntry> recent() {
    return calls
        .recentTable()
        .flatMap(recent -> recent.at(System.nanoTime()))
        .orElseGet(this::table);
  }

  @Override
  public Optional<MountEntry> at(Path target) {
    return MountTable.at(table(), target);
  }

  @Override
  public void mount(MountCall call) {
    if (MountTable.at(recent(), call.target()).isPresent()) {
      throw ErrorKind.ALREADY_EXISTS.error("something is already mounted at %s", call.target());
    }
    Command command = Command.of("mount", "-t", call.type());
    if (!call.options().isEmpty()) {
      command = command.withArguments("-o", String.join(",", call.options()));
    }
    for (String option : call.options()) {
      Matcher secret = SECRET_OPTION.matcher(option);
      if (secret.matches()) {
        command = command.hiding(Secret.of(secret.group(1)));
      }
    }
    for (Map.Entry<String, Secret> variable : call.environment().entrySet()) {
      command = command.withEnvironment(variable.getKey(), variable.getValue());
    }
    CommandResult result =
        commands.run(command.withArguments(call.source(), call.target().toString()));
    boolean listed =
        calls.recentTable().filter(recent -> recent.gains(call.target())).isPresent()
            || at(call.target()).isPresent();
    if (listed && result.succeeded()) {
      return;
    }
    if (listed) {
      // A FUSE client that has given up stays in the table for a moment.
      unmount(call.target());
    }
    throw new MountFailedException(call, result);
  }

  @Override
  public void unmount(Path target) {
    long layers = layersAt(target);
    while (layers > 0) {
      CommandResult result = umount(target);
      long left = layersAt(target);
      if (left >= layers) {
        throw isBusy(result)
            ? ErrorKind.IN_USE.error("%s is busy: end the programs that use it", target)
            : ErrorKind.FAILED.error("%s is still mounted: %s", target, result.summary());
      }
      layers = left;
    }
  }

  /** A measurement of the volume's usage gives way. */
  private CommandResult umount(Path target) {
    // Resolving the path would touch the mount, which may be dead.
    Command umount = Command.of("umount", "--no-canonicalize", target.toString());
    CommandResult result = commands.run(umount);
    if (isBusy(result)) {
      // One that has just ended by itself is not found, so there is always a second try.
      int tries = Walkers.stopAt(target) ? TRIES_AFTER_A_WALK : 1;
      for (; tries > 0 && isBusy(result); tries--) {
        LockSupport.parkNanos(PAUSE.toNanos());
        Walkers.stopAt(target);
        result = commands.run(umount);
      }
    }
    return result;
  }

  private static boolean isBusy(CommandResult result) {
    return result.stderr().contains("busy");
  }

  private long layersAt(Path target) {
    return table().stream().filter(entry -> entry.target().equals(target)).count();
  }
}
