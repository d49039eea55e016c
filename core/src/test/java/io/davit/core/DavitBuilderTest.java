package io.davit.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class DavitBuilderTest {
  @Test
  void aBarredRangeAddsToTheLinkLocalOnes() {
    assertThat(Davit.builder().barRange("127.0.0.0/8").settings().barredRanges)
        .containsExactly("169.254.0.0/16", "fe80::/10", "127.0.0.0/8");
  }

  @Test
  void aMalformedRangeFailsAtTheCall() {
    assertThatThrownBy(() -> Davit.builder().barRange("127.0.0.0/33"))
        .hasMessageContaining("127.0.0.0/33");
  }
}
