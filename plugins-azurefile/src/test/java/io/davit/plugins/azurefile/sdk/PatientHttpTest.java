package io.davit.plugins.azurefile.sdk;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PatientHttpTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "retry-after | 17 | PT17S",
        "retry-after | 999999999999 | PT20M",
        "retry-after | Sun, 06 Nov 1994 08:49:37 GMT | PT0S",
        "retry-after | Fri, 31 Dec 9999 23:59:59 GMT | PT20M",
        "retry-after-ms | 250 | PT0.25S",
        "x-ms-retry-after-ms | 1500 | PT1.5S",
        "retry-after | -1 |",
        "retry-after | 99999999999999999999 |",
        "retry-after | soon |"
      })
  void everyFormOfRetryAfterIsReadAndBounded(String header, String value, Duration pause) {
    assertThat(PatientHttp.retryAfter(Map.of(header, value))).isEqualTo(Optional.ofNullable(pause));
  }
}
