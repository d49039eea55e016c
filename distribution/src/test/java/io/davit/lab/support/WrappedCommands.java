package io.davit.lab.support;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import java.util.function.BiFunction;

/** Hands each command, local or over SSH, to a function that runs it on the real ones. */
public record WrappedCommands(Commands real, BiFunction<Commands, Command, CommandResult> wrapper)
    implements Commands {
  @Override
  public CommandResult run(Command command) {
    return wrapper.apply(real, command);
  }

  @Override
  public boolean has(String program) {
    return real.has(program);
  }

  @Override
  public Commands over(SshTarget target) {
    return new WrappedCommands(real.over(target), wrapper);
  }
}
