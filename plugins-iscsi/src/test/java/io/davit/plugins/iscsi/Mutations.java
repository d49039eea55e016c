package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

/** Seeded damage to real text, for parsers that may only succeed or fail with a typed error. */
public final class Mutations {
  private static final List<String> PIECES =
      List.of(
          "\n",
          " ",
          ":",
          "/",
          ",",
          "=",
          "[",
          "]",
          "-",
          "%",
          "\0",
          "é",
          "9".repeat(30),
          "0",
          "..",
          "%zz",
          ": ");

  private Mutations() {}

  public static void fuzz(String sample, int rounds, Consumer<String> parser) {
    Random random = new Random(3260);
    for (int round = 0; round < rounds; round++) {
      StringBuilder text = new StringBuilder(sample);
      for (int edits = 1 + random.nextInt(4); edits > 0; edits--) {
        int start = random.nextInt(text.length() + 1);
        int end = Math.min(text.length(), start + random.nextInt(random.nextBoolean() ? 3 : 60));
        text.replace(
            start, end, random.nextBoolean() ? "" : PIECES.get(random.nextInt(PIECES.size())));
      }
      try {
        parser.accept(text.toString());
      } catch (StorageException e) {
        assertThat(e.kind()).isIn(ErrorKind.INVALID, ErrorKind.FAILED);
      } catch (RuntimeException e) {
        throw new AssertionError("round " + round + ":\n" + text, e);
      }
    }
  }
}
