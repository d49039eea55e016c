package io.davit.api;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BackoffTest {
  private final StubRequest request = new StubRequest(Duration.ofSeconds(1), Optional.empty());
  private final Backoff backoff = Backoff.doubling(request, ofMillis(100), ofMillis(300));

  @Test
  void throwsTheCauseOnceNoTimeIsLeftForAPauseAndATry() {
    StorageException busy = ErrorKind.BUSY.error("busy");
    for (int i = 0; i < 3; i++) {
      backoff.pauseOr(busy);
    }
    assertThatThrownBy(() -> backoff.pauseOr(busy)).isSameAs(busy);
    assertThat(request.pausesInMillis).containsExactly(100L, 200L, 300L);
  }

  @Test
  void stopsOnceThePausesAddUpToATotalWhichMayBeRaised() {
    assertThat(Stream.generate(() -> backoff.pauseWithin(ofMillis(300))).limit(3))
        .containsExactly(true, true, false);
    assertThat(backoff.pauseWithin(ofMillis(301))).isTrue();
    assertThat(request.pausesInMillis).containsExactly(100L, 200L, 300L);
  }

  @Test
  void jitterCutsAPauseByAtMostHalf() {
    Backoff jittered = Backoff.jittered(request);
    for (long step : List.of(40L, 80L, 160L, 320L, 640L, 1280L, 2000L, 2000L)) {
      assertThat(jittered.next()).isBetween(ofMillis(step / 2), ofMillis(step));
    }
    assertThat(Stream.generate(jittered::next).limit(20).distinct()).hasSizeGreaterThan(1);
    assertThat(request.pausesInMillis).isEmpty();
  }

  @Test
  void refusesPausesThatCouldNotGrow() {
    for (Duration first : List.of(Duration.ZERO, ofMillis(301))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> Backoff.doubling(request, first, ofMillis(300)));
    }
  }
}
