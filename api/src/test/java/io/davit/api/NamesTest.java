package io.davit.api;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamesTest {
  @Property(seed = "5")
  void anyTextGivesAValidName(
      @ForAll String text, @ForAll @IntRange(min = 14, max = 63) int length) {
    assertThat(Names.safe(text, length))
        .matches("[a-z0-9]+(-[a-z0-9]+)*")
        .hasSizeLessThanOrEqualTo(length);
  }

  /** Back ends hold names made this way, so they can never change. */
  @ParameterizedTest
  @CsvSource({"pvc-1,pvc-1", "A.b,a-b-4ff54a775f90", "aaaaaaaaaaaaaaaaaaaaa,aaaaaaa-7df8e299c834"})
  void staysTheSameInEveryRelease(String text, String name) {
    assertThat(Names.safe(text, 20)).isEqualTo(name);
  }
}
