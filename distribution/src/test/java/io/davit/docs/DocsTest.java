package io.davit.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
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
  void everyLinkLeadsToItsFileAndHeading() throws IOException {
    List<Path> pages = new ArrayList<>(pages());
    pages.addAll(List.of(ROOT.resolve("README.md"), ROOT.resolve("examples/README.md")));
    List<String> broken = new ArrayList<>();
    for (Path page : pages) {
      brokenLinks(page).forEach(link -> broken.add(ROOT.relativize(page) + ": " + link));
    }

    assertThat(broken).isEmpty();
  }

  @Test
  void anchorsAreThoseThatGitHubMakes(@TempDir Path folder) throws IOException {
    Path page =
        Files.writeString(
            folder.resolve("page.md"),
            """
            # 1. The host's `fs_type`, and [more](page.md)
            ## Twice
            ## Twice
            ```sh
            # comment
            ```
            [a](#1-the-hosts-fs_type-and-more) [b](page.md#twice) [c](#twice-1)
            [d](#twice-2) [e](page.md#comment) [f](other.md#twice) [g](.#twice)
            """);

    assertThat(brokenLinks(page))
        .containsExactly("#twice-2", "page.md#comment", "other.md#twice", ".#twice");
  }

  private static List<String> brokenLinks(Path page) throws IOException {
    List<String> broken = new ArrayList<>();
    for (String link : matches("]\\((?!https?:)([^)]+)\\)", page)) {
      String[] parts = link.split("#", 2);
      Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
      boolean found =
          parts.length == 1
              ? Files.exists(target)
              : Files.isRegularFile(target) && anchors(target).contains(parts[1]);
      if (!found) {
        broken.add(link);
      }
    }
    return broken;
  }

  private static Set<String> anchors(Path page) throws IOException {
    Set<String> anchors = new HashSet<>();
    String prose = Files.readString(page).replaceAll("(?ms)^ *```.*?^ *```", "");
    for (String heading : prose.lines().filter(line -> line.matches("#+ .*")).toList()) {
      String name =
          heading
              .replaceAll("^#+ |]\\([^)]*\\)|[^\\p{L}\\p{N} _-]", "")
              .replace(' ', '-')
              .toLowerCase(Locale.ROOT);
      String anchor = name;
      for (int repeat = 1; !anchors.add(anchor); repeat++) {
        anchor = name + "-" + repeat;
      }
    }
    return anchors;
  }

  @Test
  void theReadmeListsEveryPage() throws IOException {
    assertThat(matches("]\\((docs/[^)#]+)", ROOT.resolve("README.md")))
        .containsAll(pages().stream().map(page -> ROOT.relativize(page).toString()).toList());
  }
}
