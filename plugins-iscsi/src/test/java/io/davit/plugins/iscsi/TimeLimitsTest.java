package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Volumes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A silent portal costs what its commands are allowed, so the limits are checked, not a clock. */
class TimeLimitsTest extends SimulatedCase {
  private static final Duration PROMISED = Duration.ofSeconds(30);

  private final List<Duration> waits = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 10})
  void deadPortalsShareOneLimit(int count) {
    List<String> portals = IntStream.rangeClosed(1, count).mapToObj(n -> "203.0.113." + n).toList();
    Volumes davit = silentAt("--discover", "--login");
    Volume volume = existing(davit, 0, Map.of("portals", portals));

    assertRefused(ErrorKind.UNAVAILABLE, "does not answer", () -> davit.mount(volume, at("data")));

    assertThat(waits).hasSize(count);
    assertThat(waits.stream().reduce(Duration.ZERO, Duration::plus)).isLessThan(PROMISED);
  }

  @Test
  void aLoginThatHangsAfterDiscoveryIsEnded() {
    san.export(ARRAY, PORTAL).addLun(0, NAA + "0", 64 * Sizes.MIB);
    Volumes davit = silentAt("--login");
    Volume volume = existing(davit, 0, Map.of());

    assertRefused(ErrorKind.UNAVAILABLE, "does not answer", () -> davit.mount(volume, at("data")));

    assertThat(waits).hasSize(1).allSatisfy(wait -> assertThat(wait).isLessThan(PROMISED));
  }

  /** Ending iscsiadm does not stop iscsid, which by default makes 8 tries of 15 s. */
  @Test
  void iscsidIsToldToGiveUpSoonToo() {
    san.export(ARRAY, PORTAL).addLun(0, NAA + "0", 64 * Sizes.MIB);
    List<String> atLogin = new ArrayList<>();
    Volumes davit =
        runtime(
            node,
            "home",
            intercept(
                (command, real) -> {
                  if (command.arguments().contains("--login")) {
                    node.iscsiadm("-m", "node", "-T", ARRAY, "-o", "show")
                        .stdout()
                        .lines()
                        .forEach(atLogin::add);
                  }
                  return real.run(command);
                }));

    davit.mount(existing(davit, 0, Map.of()), at("data"));

    assertThat(atLogin)
        .contains(
            "node.session.initial_login_retry_max = 1", "node.conn[0].timeo.login_timeout = 10");
  }

  /** Starts a runtime in which each command with one of these flags runs into its limit. */
  private Volumes silentAt(String... flags) {
    return runtime(
        node,
        "home",
        intercept(
            (command, real) -> {
              if (command.arguments().stream().noneMatch(List.of(flags)::contains)) {
                return real.run(command);
              }
              waits.add(command.timeout());
              throw ErrorKind.OUTCOME_UNKNOWN.error("iscsiadm did not end within its limit");
            }));
  }
}
