package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.VolumeMode;
import io.davit.api.host.CommandResult;
import io.davit.core.Volumes;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Writes that are still in the page cache are lost with their device. */
class FlushTest extends SimulatedCase {
  @BeforeEach
  void export() {
    san.export(ARRAY, PORTAL, SECOND_PORTAL).addLun(0, NAA + "0", 64 * Sizes.MIB);
  }

  @ParameterizedTest
  @EnumSource
  void aSinglePathIsFlushedBeforeItIsRemoved(VolumeMode mode) {
    Volumes davit = start();
    davit.mount(existing(davit, 0, Map.of()).toBuilder().volumeMode(mode).build(), at("data"));

    assertThat(flushesAndRemovals(() -> davit.unmount(at("data"))))
        .containsExactly(
            "blockdev --flushbufs /dev/sda", "tee /sys/class/scsi_device/1:0:0:0/device/delete");
  }

  @ParameterizedTest
  @EnumSource
  void aMapIsFlushedBeforeItAndItsPathsAreRemoved(VolumeMode mode) {
    Volumes davit = start();
    davit.mount(
        existing(davit, 0, Map.of("portals", List.of(SECOND_PORTAL))).toBuilder()
            .volumeMode(mode)
            .build(),
        at("data"));

    assertThat(flushesAndRemovals(() -> davit.unmount(at("data"))))
        .containsExactly(
            "blockdev --flushbufs /dev/dm-0",
            "multipath -f 3" + NAA + "0",
            "tee /sys/class/scsi_device/1:0:0:0/device/delete",
            "tee /sys/class/scsi_device/2:0:0:0/device/delete");
  }

  @Test
  void aDeviceStaysUntilItsFlushHasSucceeded() {
    AtomicBoolean failing = new AtomicBoolean();
    Volumes davit =
        runtime(
            node,
            "home",
            intercept(
                (command, real) ->
                    failing.get() && command.arguments().contains("--flushbufs")
                        ? CommandResult.of(command, 1, "", "Input/output error")
                        : real.run(command)));
    davit.mount(existing(davit, 0, Map.of()), at("data"));

    failing.set(true);
    assertRefused(ErrorKind.FAILED, "blockdev", () -> davit.unmount(at("data")));
    assertThat(node.fake().devices()).hasSize(1);

    failing.set(false);
    davit.unmount(at("data"));
    assertThat(san.leftovers()).isEmpty();
  }

  private List<String> flushesAndRemovals(Runnable work) {
    int before = node.fake().commandLog().size();
    work.run();
    return node.fake().commandLog().stream()
        .skip(before)
        .map(command -> String.join(" ", command.arguments()))
        .filter(line -> line.matches("blockdev --flushbufs .*|multipath -f .*|tee .*/delete"))
        .toList();
  }
}
