package io.davit.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The manifests in examples/, with the archive's plugins. */
class ExamplesIT {
  private static final Path EXAMPLES = Archive.ROOT.resolve("examples");

  static List<String> manifests() throws IOException {
    try (Stream<Path> files = Files.list(EXAMPLES)) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(name -> name.endsWith(".yaml"))
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("manifests")
  void isValid(String name, @TempDir Path home) {
    Shell.Result result =
        InProcess.run(
            List.of(
                "--home=" + home,
                "--plugins=" + Archive.PLUGINS,
                "validate",
                "-f",
                EXAMPLES.resolve(name).toString()));

    assertThat(result.ok()).contains("objects are valid");
    assertThat(result.err().lines()).allMatch(note -> note.contains("Pod \"app\" is skipped"));
  }

  /** {@code validate} allows a name that its input lacks, since the catalog may have it. */
  @ParameterizedTest
  @MethodSource("manifests")
  void holdsEveryObjectThatItNames(String name) throws IOException {
    String text = Files.readString(EXAMPLES.resolve(name));

    assertThat(names("(?:[sS]ecretName|secret-name|storageClassName|claimName): ", text))
        .isNotEmpty()
        .isSubsetOf(names("metadata:\\s+\\{?name: ", text));
  }

  private static List<String> names(String before, String text) {
    return Pattern.compile(before + "([-\\w]+)")
        .matcher(text)
        .results()
        .map(match -> match.group(1))
        .toList();
  }
}
