package io.davit.core.internal.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RunToTheEndTest {
  @Test
  void aProgramPassesItsLimitInASessionOfItsOwnAndPrintsToNoPipe() {
    CurrentCall calls = new CurrentCall(Duration.ofMinutes(1));
    CallScope scope = calls.get();
    Commands commands = new LocalCommands(calls, target -> null);
    Command command =
        Command.of(
                "sh",
                "-c",
                "read -r _ _ _ _ _ session _ </proc/$$/stat; test $session = $$ && test -f /proc/$$/fd/1 && echo alone")
            .withTimeout(Duration.ZERO);
    List<String> output = new ArrayList<>();

    calls.during(
        scope,
        () -> {
          scope.runToTheEnd(() -> output.add(commands.run(command).stdout()));
          return output;
        });

    assertThat(output).containsExactly("alone\n");
  }
}
