package io.davit.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SizesTest {
  @ParameterizedTest
  @CsvSource({
    "1.5Gi,1610612736",
    "500M,500000000",
    "1e9,1000000000",
    "1E3,1000",
    "1E,1000000000000000000",
    "2500M,2500000000",
    "+1Ki,1024",
    ".5Ki,512",
    "1.,1",
    "1500m,2",
    "0,0",
    "1e-3,1",
    "7Ei,8070450532247928832"
  })
  void readsKubernetesQuantities(String text, long bytes) {
    assertThat(Sizes.parse(text)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @CsvSource({
    "5GB,write 5Gi or 5G", "5gi,write 5Gi", "5GiB,write 5Gi", "5 Gi,write 5Gi",
        "5K,write 5Ki or 5k", "5B,write 5",
    "lots,like 5Gi", "'',like 5Gi", "-1Gi,negative", "8Ei,too large", "1e999,too large",
        "1e99999999999,not a size"
  })
  void namesTheRightSpelling(String text, String advice) {
    assertThatThrownBy(() -> Sizes.parse(text))
        .isInstanceOf(StorageException.class)
        .hasMessageContaining(advice);
  }

  @ParameterizedTest
  @CsvSource({"0,0", "1073741824,1Gi", "1610612736,1536Mi", "500000000,500M", "1025,1025"})
  void writesTheShortestForm(long bytes, String text) {
    assertThat(Sizes.format(bytes)).isEqualTo(text);
  }

  @Test
  void roundingPastTheLargestSizeIsAnError() {
    assertThatThrownBy(() -> Sizes.roundUp(Long.MAX_VALUE - 1, Sizes.GIB))
        .hasMessageContaining("too large");
  }

  @Property(seed = "1")
  void whatIsWrittenReadsBack(
      @ForAll @LongRange(min = 0) long bytes, @ForAll @IntRange(max = 62) int zeros) {
    long size = bytes >> zeros << zeros;
    assertThat(Sizes.parse(Sizes.format(size))).isEqualTo(size);
  }

  @Property(seed = "2")
  void aFractionRoundsUpToTheNextByte(
      @ForAll @IntRange(max = 9_999_999) int thousandths,
      @ForAll @IntRange(min = 1, max = 3) int power) {
    String text =
        "%d.%03d%ci".formatted(thousandths / 1000, thousandths % 1000, " KMG".charAt(power));
    assertThat(Sizes.parse(text)).isEqualTo((((long) thousandths << (10 * power)) + 999) / 1000);
  }

  @Property(seed = "3")
  void roundsUpToTheNearestUnit(
      @ForAll @LongRange(min = 0, max = 1L << 62) long bytes,
      @ForAll @LongRange(min = 1, max = 1L << 40) long unit) {
    long rounded = Sizes.roundUp(bytes, unit);
    assertThat(rounded % unit).isZero();
    assertThat(rounded - bytes).isBetween(0L, unit - 1);
  }

  @Property(seed = "4", tries = 20_000)
  void anyTextGivesASizeOrATypedError(
      @ForAll
          @StringLength(max = 12)
          @Chars({'0', '1', '9', '.', '+', '-', 'e', 'E', 'K', 'G', 'i', 'm', 'B', ' ', '\n', '٣'})
          String text) {
    Throwable thrown = catchThrowable(() -> assertThat(Sizes.parse(text)).isNotNegative());
    assertThat(thrown == null || thrown instanceof StorageException).as("%s", thrown).isTrue();
  }
}
