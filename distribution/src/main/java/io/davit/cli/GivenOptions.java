package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.core.claims.InputException;
import java.util.Collection;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** What the user typed for one command. Options go by their long names. */
record GivenOptions(CommandSpec command) {
  boolean has(String option) {
    return parsed().hasMatchedOption(option);
  }

  /** Refuses the first of these options that was given, with the rest of a sentence. */
  void refuse(Collection<String> options, String why) {
    for (String option : options) {
      if (has(option)) {
        throw new InputException(ErrorKind.INVALID, option + " " + why);
      }
    }
  }

  /** Returns the same command without some options, as a shell reads it. */
  String without(Collection<String> options) {
    return with(
        parsed().matchedPositionalsSet().stream()
            .flatMap(positional -> positional.originalStringValues().stream())
            .toList(),
        options);
  }

  /** Like {@link #without}, with other words in place of those that are no options. */
  String with(List<String> words, Collection<String> options) {
    StringJoiner line = new StringJoiner(" ").add(command.qualifiedName());
    words.forEach(word -> line.add(quoted(word)));
    Stream.of(parsed(), command.root().commandLine().getParseResult())
        .flatMap(result -> result.matchedOptionsSet().stream())
        .filter(option -> !options.contains(option.longestName()))
        .flatMap(GivenOptions::words)
        .forEach(line::add);
    return line.toString();
  }

  private ParseResult parsed() {
    return command.commandLine().getParseResult();
  }

  private static Stream<String> words(OptionSpec option) {
    String name = option.shortestName();
    if (option.typeInfo().isBoolean()) {
      return Boolean.TRUE.equals(option.getValue()) ? Stream.of(name) : Stream.empty();
    }
    List<String> values = option.originalStringValues();
    return values.stream().map(value -> name + " " + quoted(value));
  }

  private static String quoted(String word) {
    return word.matches("[\\w@%+=:,./-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
