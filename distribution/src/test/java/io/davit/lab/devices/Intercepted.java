package io.davit.lab.devices;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import io.davit.core.Davit;
import java.nio.file.Path;
import java.util.function.Consumer;

/** Shows a test each command before it runs. */
record Intercepted(Commands real, Consumer<String> before) implements Commands {
  static Davit runtime(Path home, Consumer<String> before) {
    return Davit.builder()
        .home(home)
        .decorate(Commands.class, real -> new Intercepted(real, before))
        .build();
  }

  @Override
  public CommandResult run(Command command) {
    before.accept(command.toString());
    return real.run(command);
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
