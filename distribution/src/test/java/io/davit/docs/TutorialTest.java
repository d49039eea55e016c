package io.davit.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The tutorials' runner notices a page that is wrong. */
class TutorialTest {
  private static final Tutorial PAGE =
      new Tutorial(
          """
          Begin:

          ```console
          $ mkdir work && cd work
          $ word=three
          ```

          Save this as `list`:

          ```text
          one
          two
          ```

          Change `list`:

          ```diff
           one
          -two
          +2
          ```

          ```console
          $ cat list; echo $word \\
              '  (3)' >&2
          …
          2
          th… (3)
          $ grep two list    # fails
          ```
          """);

  @TempDir Path folder;

  @Test
  void followsAPageThatIsRight() throws IOException {
    PAGE.follow(folder);

    assertThat(folder.resolve("work/list")).hasContent("one\n2\n");
  }

  @ParameterizedTest
  @CsvSource({
    "+2, +4, the page shows",
    "th… (3), th… (4), the page shows",
    "cat list;, cat list; echo more;, the page shows",
    "word=three, false, $ false",
    "grep two, grep one, $ grep one",
    "-two, -six, only once",
    "as `list`:, somewhere:, its block's file",
    "$ mkdir, mkdir, starts with a command",
    "```text, '  ```text', fences",
    "not on the page, anything, not on the page"
  })
  void failsOnOneThatIsWrong(String text, String mistake, String complaint) {
    assertThatThrownBy(() -> PAGE.replacing(text, mistake).follow(folder))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(complaint);
  }
}
