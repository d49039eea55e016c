package io.davit.core.internal.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.api.host.CommandResult;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What a node finds when it comes back: other mounts at its targets, and half-made file systems.
 */
class AfterACrashTest {
  private final FakeNode node = new FakeNode();
  private Davit davit;
  private Path first;
  private Path second;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    davit = node.install(Davit.builder().home(folder.resolve("home"))).build();
    first = folder.toRealPath().resolve("first");
    second = folder.toRealPath().resolve("second");
  }

  @AfterEach
  void stop() {
    davit.close();
  }

  @Test
  void anothersMountAtAnOldTargetIsNeverReplaced() {
    Volume volume = loseFirstTarget();

    assertThatThrownBy(() -> davit.mount(volume, first))
        .hasMessageContaining("already holds theirs");
    davit.mount(volume, second);
    davit.unmount(second);

    assertThat(node.mounts().table()).extracting(MountEntry::source).containsExactly("theirs");
    assertThat(davit.node().staged()).isEmpty();
  }

  @Test
  void unmountingSuchATargetReleasesTheVolumeAlone() {
    loseFirstTarget();

    davit.unmount(first);

    assertThat(node.mounts().table()).extracting(MountEntry::source).containsExactly("theirs");
    assertThat(davit.node().staged()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"true, 2", "false, 1"})
  void anXfsWhoseMkfsWasCutShortIsMadeAgainOnlyIfUnfinished(boolean unfinished, int formats) {
    Volume volume = image("xfs");
    node.program(
        "mkfs.xfs",
        command -> {
          node.devices().values().forEach(disk -> disk.withFileSystem("xfs"));
          if (!command.arguments().contains("-f")) {
            throw ErrorKind.OUTCOME_UNKNOWN.error("killed");
          }
          return CommandResult.of(command, 0, "", "");
        });
    assertThatThrownBy(() -> davit.mount(volume, first)).hasMessage("killed");
    node.program("cmp", command -> CommandResult.of(command, unfinished ? 1 : 0, "", ""));

    davit.mount(volume, first);
    davit.unmount(first);
    davit.mount(volume, first);

    assertThat(node.commandLog())
        .filteredOn(command -> command.arguments().get(0).equals("mkfs.xfs"))
        .hasSize(formats);
  }

  private Volume loseFirstTarget() {
    Volume volume = image("ext4");
    davit.mount(volume, first);
    node.reboot();
    node.mounts().mount(MountCall.of("tmpfs", "theirs", first));
    return volume;
  }

  private Volume image(String type) {
    return davit.provision(
        VolumeSpec.builder("data", "local").parameter("fsType", type).size("300Mi").build());
  }
}
