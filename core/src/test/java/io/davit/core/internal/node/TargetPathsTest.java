package io.davit.core.internal.node;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.core.Davit;
import io.davit.core.DavitListener;
import io.davit.core.PluginStatus;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TargetPathsTest extends NodeFixture {
  private final List<String> notices = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(strings = {"", "home", "home/plugins", "home/intents/deep/down", "link/node"})
  void nothingIsMountedOverTheHomeOrItsFiles(String name) throws IOException {
    Files.createSymbolicLink(folder.resolve("link"), davit.home());
    Path path = folder.resolve(name);
    Path staging = folder.resolve("staging");

    assertFails(ErrorKind.INVALID, () -> davit.mount(volume, path))
        .hasMessageContaining("Davit's home");
    assertFails(ErrorKind.INVALID, () -> davit.node().stage(volume, path, WRITABLE));
    assertThat(script.log).isEmpty();
    davit.node().stage(volume, staging, WRITABLE);
    assertFails(ErrorKind.INVALID, () -> davit.node().publish(volume, staging, path, WRITABLE));

    assertThat(node.mounts().table()).hasSize(1);
  }

  @Test
  void everythingThatARuntimeKeepsInItsHomeIsProtected() {
    useDevice();
    davit.provision(VolumeSpec.builder("a", "local").build());
    davit.installationId();
    davit.mount(volume, first);

    assertThat(PrivateFiles.list(davit.home()))
        .hasSizeGreaterThan(6)
        .allSatisfy(entry -> assertFails(ErrorKind.INVALID, () -> davit.mount(volume, entry)));
  }

  @Test
  void aMountDoesNotHideThePluginsNorWaitForOthersToLoad() throws IOException {
    Path jars = Files.createDirectories(folder.resolve("davit/plugins"));
    Files.writeString(jars.resolve("some.jar"), "no jar");
    List<String> loaded = new CopyOnWriteArrayList<>();
    DavitListener listener =
        new DavitListener() {
          @Override
          public void pluginChanged(PluginStatus plugin) {
            loaded.add(plugin.id());
          }
        };

    try (Davit other =
        configure(Davit.builder().home(folder.resolve("other")).plugins(jars).listener(listener))
            .build()) {
      other.mount(volume, first);
      assertThat(loaded).doesNotContain("local");
      assertFails(ErrorKind.INVALID, () -> other.mount(volume, folder.resolve("davit")))
          .hasMessageContaining("the plugins in " + jars);
    }
  }

  @Test
  void aMountDoesNotHideAnotherTarget() {
    davit.mount(volume, first);

    assertFails(
            ErrorKind.INVALID,
            () -> davit.mount(volume.toBuilder().handle("v1:b").build(), first.getParent()))
        .hasMessageContaining("volume a at " + first);
  }

  @Test
  void aLinkToATargetUnmountsItAndStays() throws IOException {
    davit.mount(volume, first);
    Path link = Files.createSymbolicLink(folder.resolve("link"), Path.of("mnt/first"));

    davit.withNotices(notices::add).unmount(link);

    assertThat(node.mounts().table()).isEmpty();
    assertThat(link).isSymbolicLink();
    assertThat(notices).isEmpty();
  }

  @Test
  void aPathWithNothingOnItIsToldSo() throws IOException {
    Path loop = Files.createSymbolicLink(folder.resolve("loop"), Path.of("loop"));
    davit.mount(volume, first);
    node.reboot();

    Stream.of(first, second, loop).forEach(davit.withNotices(notices::add)::unmount);

    assertThat(notices)
        .containsExactly(
            "nothing is mounted at " + first,
            "nothing is mounted at " + second,
            "nothing is mounted at " + loop);
    assertThat(davit.node().staged()).isEmpty();
  }
}
