package io.davit.core.internal.volumes;

import static io.davit.core.Failures.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.MountOptions;
import io.davit.core.internal.support.PrivateFiles;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class GrowTest extends EmbeddingFixture {
  private long stagedSize() {
    return davit.node().staged().get(0).volume().sizeBytes();
  }

  private Volume mounted(String plugin) {
    Volume volume = davit.provision(spec("a", plugin));
    davit.mount(volume, target);
    return volume;
  }

  @Test
  void oneCallGrowsTheBackEndAndTheFileSystemToTheRealSize() {
    Volume volume = mounted("growing");

    Volume grown = davit.grow(volume, Sizes.GIB + 1);

    assertThat(grown).isEqualTo(volume.toBuilder().sizeBytes(2 * Sizes.GIB).build());
    assertThat(backEnd.disk.fileSystemBytes()).isEqualTo(2 * Sizes.GIB).isEqualTo(stagedSize());
    assertFails(ErrorKind.INVALID, () -> davit.grow(grown, Sizes.GIB))
        .hasMessageContaining("cannot shrink");
  }

  @Test
  void aVolumeThatIsNotMountedCatchesUpAtItsNextMount() {
    Volume volume = mounted("growing");
    davit.unmount(target);
    List<String> notices = new ArrayList<>();

    davit.withNotices(notices::add).grow(volume, 2 * Sizes.GIB);
    davit.mount(volume, target);

    assertThat(notices).singleElement().asString().contains("next mount");
    assertThat(ended).allSatisfy(event -> assertThat(event.error()).isEmpty());
    assertThat(backEnd.disk.fileSystemBytes()).isEqualTo(2 * Sizes.GIB).isEqualTo(stagedSize());
  }

  @Test
  void aFailureOnTheNodeSaysThatTheBackEndHasGrown() {
    Volume volume = mounted("growing");
    davit.unmount(target);
    davit.mount(volume, target, MountOptions.defaults().withReadOnly(true));

    assertFails(ErrorKind.IN_USE, () -> davit.grow(volume, 2 * Sizes.GIB))
        .hasMessageContaining("has grown, but not yet");
    assertThat(davit.provisioned().find("a").orElseThrow().volume().sizeBytes())
        .isEqualTo(2 * Sizes.GIB);
  }

  @Test
  void theNodeReportsAGrowthThatWasMadeElsewhere() {
    Volume volume = davit.provision(spec("a", "growing"), Intent.inMemory());
    davit.mount(volume, target);
    backEnd.size.set(2 * Sizes.GIB);

    davit.node().expand(volume.driver(), volume.handle());
    assertThat(stagedSize()).isEqualTo(2 * Sizes.GIB);

    davit.mount(volume, folder.resolve("second"));
    assertThat(stagedSize()).isEqualTo(2 * Sizes.GIB);

    davit.node().targets(volume).forEach(davit::unmount);
    davit.mount(volume, target);
    assertThat(stagedSize()).isEqualTo(2 * Sizes.GIB);
  }

  @Test
  void theNodeReportsTheNewSizeOfAVolumeWithNoDevice() {
    Volume volume = mounted("local");

    davit.expand(volume, 2 * Sizes.GIB);

    assertThat(stagedSize()).isEqualTo(2 * Sizes.GIB);
    assertThat(davit.node().expand(volume.driver(), volume.handle())).isEqualTo(2 * Sizes.GIB);

    davit.unmount(target);
    davit.mount(volume, target);
    assertThat(stagedSize()).isEqualTo(2 * Sizes.GIB);
  }

  @Test
  void aGrowthThatWasRoundedUpCanBeRepeatedOnTheVolumeThatIsFound() {
    davit.expand(mounted("growing"), Sizes.GIB + 1);
    restart(builder());
    Volume found = davit.provisioned().find("a").orElseThrow().volume();

    assertThat(davit.grow(found, Sizes.GIB + 1).sizeBytes())
        .isEqualTo(backEnd.disk.fileSystemBytes())
        .isEqualTo(2 * Sizes.GIB);
    assertFails(ErrorKind.INVALID, () -> davit.grow(found, Sizes.GIB + 2));
  }

  @Test
  void aDeviceThatIsNotFoundIsNotTakenForAVolumeThatIsNotMounted() {
    Volume volume = mounted("growing");
    backEnd.refreshSize =
        () -> {
          throw ErrorKind.NOT_FOUND.error("no such disk");
        };

    assertFails(ErrorKind.NOT_FOUND, () -> davit.grow(volume, 2 * Sizes.GIB))
        .hasMessageContaining("no such disk");
  }

  @Test
  void aGrowthThatCannotBeRecordedIsNotReportedAsRefused() {
    Volume volume = mounted("growing");
    PrivateFiles.list(davit.home().resolve("node/growing"))
        .forEach(record -> PrivateFiles.write(record, "{\"version\": 99}".getBytes(UTF_8)));

    assertFails(ErrorKind.UNAVAILABLE, () -> davit.expand(volume, 2 * Sizes.GIB))
        .hasMessageContaining("has grown to 2Gi")
        .hasMessageContaining("newer");
  }
}
