package io.davit.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DocsTest {
  private static final Path ROOT = Archive.ROOT;

  private static List<Path> pages() throws IOException {
    try (Stream<Path> docs = Files.walk(ROOT.resolve("docs"))) {
      return docs.filter(file -> file.toString().endsWith(".md")).toList();
    }
  }

  private static List<String> matches(String pattern, Path page) throws IOException {
    return Pattern.compile(pattern)
        .matcher(Files.readString(page))
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "writing-plugins.md,plugin-tmpfs ../distribution/src/main/template",
    "embedding.md,embedding"
  })
  void aGuidesCodeComesFromItsExample(String page, String examples) throws IOException {
    StringBuilder code = new StringBuilder();
    for (String example : examples.split(" ")) {
      code.append(Files.readString(ROOT.resolve("examples/" + example + "/pom.xml")));
      try (Stream<Path> files = Files.walk(ROOT.resolve("examples/" + example + "/src"))) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          code.append(Files.readString(file));
        }
      }
    }

    assertThat(matches("(?s)```(?:java|xml)\n(.*?)```", ROOT.resolve("docs").resolve(page)))
        .isNotEmpty()
        .allSatisfy(block -> assertThat(code.toString()).containsIgnoringWhitespaces(block));
  }

  @Test
  void everyLinkLeadsToAFile() throws IOException {
    for (Path page :
        Stream.concat(Stream.of(ROOT.resolve("README.md")), pages().stream()).toList()) {
      assertThat(matches("]\\((?!https?:)([^)#]+)[^)]*\\)", page))
          .as(page.toString())
          .allSatisfy(link -> assertThat(page.resolveSibling(link)).exists());
    }
  }

  @Test
  void theReadmeListsEveryPage() throws IOException {
    assertThat(matches("]\\((docs/[^)#]+)", ROOT.resolve("README.md")))
        .containsAll(pages().stream().map(page -> ROOT.relativize(page).toString()).toList());
  }
}
