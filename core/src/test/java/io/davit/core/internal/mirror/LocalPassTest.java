package io.davit.core.internal.mirror;

import static io.davit.core.internal.mirror.Pass.Purpose.LAST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class LocalPassTest extends PassCase {
  private LocalPass local(Duration timeout) {
    return new LocalPass(
        folder.resolve("source"), folder.resolve("target"), folder.resolve("scratch"), timeout);
  }

  @Test
  void runsAPassToItsEnd() {
    sh("echo data >source/f");

    assertThat(local(Duration.ofMinutes(5)).run(pass(LAST), output()).copiedBytes()).isEqualTo(5);

    assertSameTrees();
    assertNothingRuns();
  }

  @Test
  void anInterruptEndsEveryProcessOfThePass() {
    slowCopy();
    Thread caller = Thread.currentThread();
    PassOutput output =
        new PassOutput(
            step -> {
              if (step.doneBytes().orElse(0) > 0) {
                caller.interrupt();
              }
            },
            notices::add);

    assertThatThrownBy(() -> local(Duration.ofMinutes(5)).run(pass(LAST), output))
        .hasMessageContaining("interrupted");

    assertThat(Thread.interrupted()).isTrue();
    assertNothingRuns();
  }

  @Test
  void aPassThatGetsNoFurtherIsEnded() {
    slowCopy();

    assertThatThrownBy(() -> local(Duration.ofMillis(1)).run(pass(LAST), output()))
        .hasMessageContaining("no progress");

    assertNothingRuns();
  }

  private void slowCopy() {
    sh("head -c 20M /dev/urandom >source/f");
    limit = OptionalLong.of(256 << 10);
  }

  private void assertNothingRuns() {
    assertThat(sh("find /proc/[0-9]*/fd -lname \"$(pwd -P)/source*\" 2>/dev/null || true"))
        .as("what keeps the old volume busy")
        .isEmpty();
    assertThat(sh("flock -n scratch/lock echo free")).isEqualTo("free\n");
  }
}
