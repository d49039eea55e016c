package io.davit.docs;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Does what a tutorial tells its reader to do. docs/testing.md says how a page is written. */
public record Tutorial(String page) {
  private static final Pattern BLOCK = Pattern.compile("(?ms)([^\n]*)\n\n```(\\w*)\n(.*?)^```$");
  private static final Pattern COMMAND = Pattern.compile("(?s)\\$ (.*?(?<!\\\\))\n(.*)");
  private static final Pattern FILE = Pattern.compile("`([^`]+)`:$");

  /** Each command has a shell of its own, which takes over the last one's variables and folder. */
  private static final String SCRIPT =
      """
      [[ ! -f $1/variables ]] || source "$1/variables"
      cd "$(<"$1/folder")" || exit
      trap 'export -p >"$1/variables"; printf %s "$PWD" >"$1/folder"' EXIT
      set -o allexport -o errexit -o pipefail
      eval "$2" 2>&1
      """;

  public static Tutorial read(String name) throws IOException {
    return new Tutorial(Files.readString(Archive.ROOT.resolve("docs/tutorials/" + name)));
  }

  /** Returns the page with a text replaced, which it must hold. */
  public Tutorial replacing(String text, String replacement) {
    assertThat(page).contains(text);
    return new Tutorial(page.replace(text, replacement));
  }

  /**
   * Follows the page, and fails at the first step that goes otherwise than it says.
   *
   * @param folder where the reader starts
   * @param launcher the words that start each command's shell, such as {@code env} and variables
   */
  public void follow(Path folder, String... launcher) throws IOException {
    List<MatchResult> blocks = BLOCK.matcher(page).results().toList();
    assertThat(page.lines().filter(line -> line.strip().startsWith("```")))
        .as("fences, each block after an empty line and not indented")
        .isNotEmpty()
        .hasSize(2 * blocks.size());
    Path state = Files.createDirectory(folder.resolve(".tutorial"));
    Path current = Files.writeString(state.resolve("folder"), folder.toString());
    for (Path path : List.of(state, current)) {
      Files.setOwner(path, Files.getOwner(folder));
    }
    for (MatchResult block : blocks) {
      Path here = Path.of(Files.readString(current));
      String body = block.group(3);
      switch (block.group(2)) {
        case "console" -> {
          for (String step : body.split("(?m)^(?=\\$ )")) {
            run(step, state, launcher);
          }
        }
        case "diff" -> edit(here.resolve(fileNamedIn(block.group(1))), body);
        default -> Files.writeString(here.resolve(fileNamedIn(block.group(1))), body);
      }
    }
  }

  private static String fileNamedIn(String line) {
    Matcher file = FILE.matcher(line);
    assertThat(file.find()).as("this line ends with its block's file: %s", line).isTrue();
    return file.group(1);
  }

  private static void run(String step, Path state, String... launcher) {
    Matcher parts = COMMAND.matcher(step);
    assertThat(parts.matches()).as("this starts with a command: %s", step).isTrue();
    String command = parts.group(1);
    List<String> words = new ArrayList<>(List.of(launcher));
    words.addAll(List.of("bash", "-c", SCRIPT, "bash", state.toString(), command));

    Shell.Result result = Shell.run(words, "");

    String seen = "$ " + command + "\n" + result.out() + result.err();
    System.out.print(seen);
    assertThat(result.exit()).as(seen).isEqualTo(command.endsWith("# fails") ? 1 : 0);
    if (!parts.group(2).isEmpty()) {
      assertThat(squeeze(result.out()).matches(pattern(parts.group(2))))
          .withFailMessage("the page shows%n%sbut this happened:%n%s", step, seen)
          .isTrue();
    }
  }

  /** A table's columns are as wide as its names, which differ from run to run. */
  private static String squeeze(String text) {
    return text.lines().map(line -> line.strip().replaceAll("\\s+", " ") + "\n").collect(joining());
  }

  private static String pattern(String shown) {
    return squeeze(shown)
        .lines()
        .map(line -> line.equals("…") ? "(?:.*\n)*?" : linePattern(line))
        .collect(joining());
  }

  private static String linePattern(String line) {
    return Arrays.stream(line.split("…", -1)).map(Pattern::quote).collect(joining(".*", "", "\n"));
  }

  private static void edit(Path file, String diff) throws IOException {
    String text = Files.readString(file);
    assertThat(text).containsOnlyOnce(without('+', diff));
    Files.writeString(file, text.replace(without('+', diff), without('-', diff)));
  }

  private static String without(char sign, String diff) {
    return diff.lines()
        .filter(line -> line.indexOf(sign) != 0)
        .map(line -> line.replaceFirst("^.", "") + "\n")
        .collect(joining());
  }
}
