package io.davit.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErrorHandlingTest {
  @ParameterizedTest
  @CsvSource({
    "INVALID,         VALIDATE,  2, INVALID_ARGUMENT,    false",
    "INVALID,         PROVISION, 1, INVALID_ARGUMENT,    false",
    "UNAVAILABLE,     VALIDATE,  1, UNAVAILABLE,         true",
    "UNSUPPORTED,     STAGE,     1, FAILED_PRECONDITION, false",
    "NO_ROOM,         PROVISION, 1, RESOURCE_EXHAUSTED,  true",
    "NO_ROOM,         EXPAND,    1, OUT_OF_RANGE,        true",
    "NOT_FOUND,       ATTACH,    1, NOT_FOUND,           true",
    "NOT_FOUND,       EXPAND,    1, NOT_FOUND,           false",
    "OUTCOME_UNKNOWN, PROVISION, 1, DEADLINE_EXCEEDED,   true",
    "OUTCOME_UNKNOWN, LIST,      1, UNKNOWN,             true"
  })
  void theAnswerDependsOnTheKindAndTheOperation(
      ErrorKind kind, Operation operation, int exitCode, String status, boolean soon) {
    assertThat(ErrorHandling.exitCode(kind, operation)).isEqualTo(exitCode);
    assertThat(ErrorHandling.grpcStatus(kind, operation)).isEqualTo(status);
    assertThat(ErrorHandling.shouldRetrySoon(kind, operation)).isEqualTo(soon);
  }
}
