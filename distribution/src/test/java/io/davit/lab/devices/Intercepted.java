package io.davit.lab.devices;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import io.davit.core.Davit;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Lets a test see or change each command before it runs. */
record Intercepted(Commands real, UnaryOperator<Command> change) implements Commands {
  static Davit runtime(Path home, Consumer<String> before) {
    return changing(
        home,
        command -> {
          before.accept(command.toString());
          return command;
        });
  }

  static Davit changing(Path home, UnaryOperator<Command> change) {
    return Davit.builder()
        .home(home)
        .decorate(Commands.class, real -> new Intercepted(real, change))
        .build();
  }

  @Override
  public CommandResult run(Command command) {
    return real.run(change.apply(command));
  }

  @Override
  public boolean has(String program) {
    return real.has(program);
  }

  @Override
  public Commands over(SshTarget target) {
    return real.over(target);
  }
}
