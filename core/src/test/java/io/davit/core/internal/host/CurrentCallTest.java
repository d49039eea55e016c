package io.davit.core.internal.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class CurrentCallTest {
  @Test
  void aCallGetsItsScopeBackAfterOneThatWasMadeInsideIt() {
    CurrentCall calls = new CurrentCall(Duration.ofMinutes(1));
    CallScope outer = new CallScope(Duration.ofHours(1), notice -> {});
    CallScope inner = new CallScope(Duration.ofHours(1), notice -> {});

    CallScope afterInner =
        calls.during(
            outer,
            () -> {
              assertThat(calls.during(inner, calls::get)).isSameAs(inner);
              return calls.get();
            });

    assertThat(afterInner).isSameAs(outer);
    assertThat(calls.get()).isNotIn(outer, inner);
  }
}
