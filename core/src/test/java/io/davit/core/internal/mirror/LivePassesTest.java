package io.davit.core.internal.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LivePassesTest {
  /** Each pass copies a byte a second. */
  @ParameterizedTest
  @CsvSource({
    "5,false",
    "1000,true",
    "1000 100,true",
    "1000 900,false",
    "1000 100 8,false",
    "9000 3000 900 300 90,false"
  })
  void passesGoOnWhileTheyAreLongAndShrinking(String bytes, boolean more) {
    List<PassResult> done =
        Stream.of(bytes.split(" "))
            .map(Long::valueOf)
            .map(copied -> new PassResult(true, 1, 1, copied, Duration.ofSeconds(copied)))
            .toList();

    assertThat(LivePasses.shouldGoOn(done)).isEqualTo(more);
  }

  @Test
  void withoutRsyncOnePassChecks() {
    assertThat(LivePasses.shouldGoOn(List.of())).isTrue();
    assertThat(LivePasses.shouldGoOn(List.of(new PassResult(false, 9, 9, 0, Duration.ofHours(1)))))
        .isFalse();
  }
}
