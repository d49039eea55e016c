package io.davit.plugins.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import java.util.Objects;
import java.util.Set;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Copies in a pool with no reflinks, beside another home that knows nothing of them. */
class SlowCopyTest extends SimulatedCase {
  private static final String NAME = "snapshot-1";

  private final Intent intent = Intent.inMemory();
  private Volumes davit;
  private Volumes other;

  @BeforeEach
  void slowPool() {
    davit = start();
    other = start(san.addNode("two"), "other");
    san.host().copies().setReflinks(false);
    san.host().copies().setLooksNeeded(4);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lio", "tgt"})
  void aWriterThatOnlyTheTargetHostKnowsStopsACopy(String target) {
    Volume source = formatted(davit, spec("data", target));
    other.mount(source, at("data"));
    Set<String> before = san.leftovers();

    assertRefused(ErrorKind.IN_USE, "attached to node", () -> davit.snapshots().take(source, "s"));
    assertRefused(
        ErrorKind.IN_USE,
        "attached to node",
        () -> davit.provision(spec("copy", target).fromVolume(source).build()));

    assertThat(san.leftovers()).isEqualTo(before);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lio", "tgt"})
  void aCopyKeepsOutWritersAndDeletesButNotReaders(String target) {
    Volume source = formatted(davit, spec("data", target));
    progressOf(() -> take(source));

    assertRefused(ErrorKind.IN_USE, NAME, () -> other.mount(source, at("data")));
    assertRefused(ErrorKind.IN_USE, NAME, () -> other.delete(source));
    other.mount(source.toBuilder().readOnly(true).build(), at("data"));
    other.unmount(at("data"));
    assertThat(recordOf(source)).startsWith("format 2\n");

    san.host().copies().setLooksNeeded(1);
    take(source);
    assertThat(recordOf(source)).startsWith("format 1\n");
    other.mount(source, at("data"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"lio", "tgt"})
  void aWriterThatAnUnfinishedDetachLeftOnTheTargetIsThrownOutFirst(String target) {
    Volume source = formatted(davit, spec("data", target));
    String detached = recordOf(source);
    other.mount(source, at("data"));
    san.host().files().put(fileOf(source, ".record"), detached);

    progressOf(() -> take(source));

    assertThat(san.host().admitted(source.requiredAttribute("iqn"))).isEmpty();
  }

  @Test
  void aCopyShowsProgressIsNotWholeMeanwhileAndStartsAgainAfterAReboot() {
    Volume source = formatted(davit, spec("data", "lio"));
    VolumeSpec spec = spec("copy", "lio").fromVolume(source).build();

    assertThat(progressOf(() -> davit.provision(spec, intent))).isEqualTo(8 * Sizes.MIB);
    assertThat(progressOf(() -> start().provision(spec, intent))).isEqualTo(16 * Sizes.MIB);
    assertThat(davit.list(spec)).filteredOn(listed -> listed.damage().isPresent()).hasSize(1);
    assertThat(san.leftovers()).noneMatch(thing -> thing.matches("target .*-copy"));
    san.host().restart();
    assertRefused(ErrorKind.IN_USE, "being copied", () -> other.mount(source, at("data")));
    assertThat(progressOf(() -> davit.provision(spec, intent))).isEqualTo(8 * Sizes.MIB);

    san.host().copies().setLooksNeeded(1);
    assertThat(diskOf(davit.provision(spec, intent)).fileSystemBytes()).isEqualTo(64 * Sizes.MIB);
  }

  @Test
  void aCopyThatIsKilledAgainAndAgainFailsAndLeavesNothing() {
    Volume source = formatted(davit, spec("data", "lio"));
    for (int start = 0; start < 10; start++) {
      progressOf(() -> take(source));
      san.host().restart();
    }

    assertRefused(ErrorKind.FAILED, "killed 10 times", () -> take(source));

    davit.snapshots().abandon(source, NAME, intent);
    davit.delete(source);
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void aHalfMadeSnapshotIsListedWithItsDamageAndAbandonLeavesNothing() {
    Volume source = formatted(davit, spec("data", "lio"));
    VolumeSpec inClass = spec("any", "lio").build();
    Set<String> before = san.leftovers();
    progressOf(() -> take(source));

    assertThat(davit.snapshots().listOnBackEnd(inClass))
        .singleElement()
        .matches(listed -> listed.damage().isPresent() && listed.name().equals(NAME))
        .matches(listed -> davit.snapshots().findOnBackEnd(inClass, listed.handle()).isEmpty());
    assertThat(san.leftovers()).anyMatch(thing -> thing.endsWith(".copy.part"));

    davit.snapshots().abandon(source, NAME, intent);
    assertThat(san.leftovers()).isEqualTo(before);
  }

  @Test
  void aCopyWhoseFilesWereRemovedByHandHoldsNothing() {
    Volume source = formatted(davit, spec("data", "lio"));
    progressOf(() -> take(source));
    san.host().restart();
    san.host().files().keySet().removeIf(file -> file.endsWith(".copy"));

    other.mount(source, at("data"));

    assertThat(recordOf(source)).startsWith("format 1\n");
  }

  @Test
  void aSnapshotStaysWhileAnotherHomeRestoresIt() {
    Volume source = formatted(davit, spec("data", "lio"));
    san.host().copies().setLooksNeeded(1);
    Snapshot snapshot = davit.snapshots().take(source, "monday");
    davit.delete(source);
    san.host().copies().setLooksNeeded(4);
    VolumeSpec spec = spec("copy", "lio").fromSnapshot(snapshot).build();
    progressOf(() -> other.provision(spec, intent));

    assertRefused(ErrorKind.IN_USE, "still reading", () -> davit.snapshots().delete(snapshot));

    other.abandon(spec, intent);
    davit.snapshots().delete(snapshot);
    assertThat(san.leftovers()).isEmpty();
  }

  @Test
  void noRoomBeforeOrDuringACopyLeavesNothing() {
    Volume source = formatted(davit, spec("data", "lio"));
    Set<String> before = san.leftovers();
    ThrowingCallable take = () -> davit.snapshots().take(source, "monday");

    san.host().setFreeBytes(Sizes.GIB + 16 * Sizes.MIB);
    assertRefused(ErrorKind.NO_ROOM, "no room for 32Mi", take);
    san.host().setFreeBytes(2 * Sizes.GIB);
    san.host().copies().failWith("cp: error writing: No space left on device");
    assertRefused(ErrorKind.NO_ROOM, "is full", take);
    san.host()
        .afterStep(
            step -> {
              if (step.get(0).equals("copy_start")) {
                san.host().setFreeBytes(Sizes.GIB);
              }
            });
    assertRefused(ErrorKind.NO_ROOM, "no room for 16Mi", take);

    assertThat(san.leftovers()).isEqualTo(before);
  }

  private Snapshot take(Volume source) {
    return davit.snapshots().take(source, NAME, intent);
  }

  private String recordOf(Volume volume) {
    return Objects.requireNonNull(san.host().files().get(fileOf(volume, ".record")));
  }

  private static long progressOf(ThrowingCallable oneTry) {
    CopyInProgressException progress = catchThrowableOfType(CopyInProgressException.class, oneTry);
    assertThat(progress.totalBytes()).hasValue(32 * Sizes.MIB);
    return progress.doneBytes();
  }
}
