package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.DevicePaths;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.MountHealth;
import io.davit.core.MountHealth.State;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The paths of a LUN that is in use: which are lost, and how they come back. */
class ReconnectionTest extends SimulatedCase {
  private static final DevicePaths BOTH = DevicePaths.of(List.of(PORTAL, SECOND_PORTAL), List.of());
  private static final DevicePaths FIRST = DevicePaths.of(List.of(PORTAL), List.of(SECOND_PORTAL));

  private Davit davit;
  private Volume volume;

  @BeforeEach
  void exportLun() {
    san.export(ARRAY, PORTAL, SECOND_PORTAL).addLun(0, NAA + "0", 64 * Sizes.MIB);
    davit = runtime(node, "home", commands -> commands);
    volume = existing(davit, 0, Map.of("portals", List.of(SECOND_PORTAL)));
  }

  @Test
  void aSessionThatWasEndedIsLoggedInAgainUnderTheMount() {
    davit.mount(volume, at("data"));
    assertThat(health().paths()).contains(BOTH);
    node.iscsiadm("-m", "node", "-T", ARRAY, "-p", SECOND_PORTAL, "-I", "default", "--logout")
        .orThrow();
    assertThat(health().paths()).contains(FIRST);
    assertThat(health().state()).isEqualTo(State.UP);
    assertThat(davit.diagnose())
        .singleElement()
        .asString()
        .contains("volume lun-0", "1 of 2 paths lost (" + SECOND_PORTAL + ")");
    int mounts = node.fake().mountLog().size();

    restore();

    assertThat(health().paths()).contains(BOTH);
    assertThat(davit.diagnose()).isEmpty();
    assertThat(node.fake().mountLog()).hasSize(mounts);
    davit.unmount(at("data"));
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void aPortalThatWasDownAtTheMountJoinsOnceItAnswers() {
    san.cut(SECOND_PORTAL);
    davit.mount(volume, at("data"));
    assertThat(health().paths()).contains(FIRST);
    assertRefused(
        ErrorKind.UNAVAILABLE, "portal " + SECOND_PORTAL + " does not answer", this::restore);

    node.reconnect(SECOND_PORTAL);
    restore();

    assertThat(health().paths()).contains(BOTH);
  }

  @Test
  void aSessionThatIsDownIsLeftToIscsid() {
    davit.mount(volume, at("data"));
    san.cut(SECOND_PORTAL);

    assertRefused(ErrorKind.UNAVAILABLE, "iscsid keeps trying", this::restore);

    assertThat(node.sessions()).hasSize(2);
    node.reconnect(SECOND_PORTAL);
    assertThat(health().paths()).contains(BOTH);
  }

  @Test
  void aDiskWithNoPathIsUnavailableAndIsNotTakenDownEvenIfItsFileSystemHasFailed() {
    davit.mount(volume, at("data"));
    san.cut(PORTAL);
    san.cut(SECOND_PORTAL);
    assertThat(health().state()).isEqualTo(State.UNAVAILABLE);
    assertThat(health().problem()).contains("no path to its disk works");

    node.fake().breakMount(at("data"));
    assertRefused(ErrorKind.UNAVAILABLE, "no path", () -> davit.node().repair(volume, () -> true));
    assertThat(node.sessions()).hasSize(2);

    node.reconnect(PORTAL);
    node.reconnect(SECOND_PORTAL);
    assertThat(davit.node().repair(volume, () -> true)).isTrue();
    assertThat(health().state()).isEqualTo(State.UP);
  }

  @Test
  void withoutMultipathOnlyThePathInUseCounts() {
    node.setMultipathdRunning(false);
    davit.mount(volume, at("data"));

    san.cut(SECOND_PORTAL);
    assertThat(health().paths()).contains(DevicePaths.of(List.of(PORTAL), List.of()));
    san.cut(PORTAL);
    assertThat(health().paths()).contains(DevicePaths.of(List.of(), List.of(PORTAL)));
  }

  private MountHealth health() {
    List<MountHealth> all = davit.node().health();
    assertThat(all).hasSize(1);
    return all.get(0);
  }

  private void restore() {
    davit.node().restorePaths("iscsi", volume.handle());
  }
}
