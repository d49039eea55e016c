package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class EventRecorderTest extends ControllerFixture {
  @Test
  void onlyWorkThatOutlastsItsTimeHasAnEvent() {
    Duration brief = Duration.ofSeconds(3);
    EventRecorder.Subject claim = new EventRecorder.Subject(ApiResource.CLAIM, "default", "a", "1");
    try (EventRecorder recorder = new EventRecorder(admin)) {
      recorder.noteIfSlow(claim, "Working", "quick", brief, () -> true);
      // Events are written in order, so the first one's turn has passed when this one shows.
      recorder.noteIfSlow(
          claim,
          "Working",
          "slow",
          brief,
          () -> {
            awaitEvent("Working: slow");
            return true;
          });
    }
    assertThat(events()).containsExactly("Working: slow");
  }
}
