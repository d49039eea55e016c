package io.davit.core;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import org.junit.jupiter.api.Test;

class NodeIdTest {
  private static final String NAME = "n".repeat(200);

  @Test
  void anIdThatCsiCannotCarryIsRefused() {
    assertThat(NodeId.of(NAME, "i".repeat(55)).toString()).hasSize(256);
    assertFails(ErrorKind.INVALID, () -> NodeId.of(NAME, "i".repeat(56)))
        .hasMessageContaining("longer than 256 bytes");
  }

  @Test
  void aLongIdThatWasStoredStillOpens() {
    assertThat(NodeId.parse(NAME + "/" + NAME).identity()).contains(NAME);
  }
}
