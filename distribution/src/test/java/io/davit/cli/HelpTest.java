package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.InProcess;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;
import picocli.CommandLine.ParseResult;

class HelpTest {
  private static CommandLine parser(List<String> arguments) {
    PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
    return Main.commandLine(nowhere, nowhere, arguments);
  }

  static Stream<String> commands() {
    return namesFrom(parser(List.of()));
  }

  private static Stream<String> namesFrom(CommandLine command) {
    return Stream.concat(
        Stream.of(command.getCommandSpec().qualifiedName()),
        command.getSubcommands().values().stream().flatMap(HelpTest::namesFrom));
  }

  private static List<String> arguments(String line) {
    return Stream.of(line.replaceFirst(" +#.*", "").split(" ")).skip(1).toList();
  }

  private static String helpOf(String command) {
    return InProcess.run(arguments(command + " --help")).ok();
  }

  @ParameterizedTest
  @MethodSource("commands")
  void everyCommandShowsAnExampleThatParses(String command) {
    String help = helpOf(command);

    assertThat(Examples.of(command)).isNotEmpty();
    for (String example : Examples.of(command)) {
      ParseResult parsed =
          parser(arguments(example)).parseArgs(arguments(example).toArray(String[]::new));
      assertThat(parsed.asCommandLineList())
          .as(example)
          .anyMatch(line -> line.getCommandSpec().qualifiedName().equals(command));
      assertThat(help).contains("\n  " + example + "\n");
      assertThat(example).hasSizeLessThan(79);
    }
  }

  @Test
  void aCommandsOwnOptionsComeBeforeTheSharedOnes() {
    String help = helpOf("davit mount");

    assertThat(help).containsSubsequence("Usage:", "Examples:", "--read-only", "Every command");
    assertThat(help.substring(0, help.indexOf("Every command"))).doesNotContain("--home");
    assertThat(help).contains("--home", "--bar-range");
    assertThat(helpOf("davit")).contains("--home=DIR", "Where state is kept");
  }
}
