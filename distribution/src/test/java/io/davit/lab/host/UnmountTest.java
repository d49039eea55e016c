package io.davit.lab.host;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnmountTest {
  private final Path folder = Archive.labState(UUID.randomUUID().toString());
  private final Path units = folder.resolve("units");
  private final Archive davit = new Archive(folder.resolve("home"));
  private final String target = folder.resolve("old/target").toString();

  private String run(String... arguments) {
    return Shell.run(
            Stream.concat(
                    Stream.of("env", "DAVIT_UNIT_DIR=" + units), davit.command(arguments).stream())
                .toList(),
            "")
        .ok();
  }

  private void mount(String parameters, String mode, String... flags) throws IOException {
    Files.createDirectories(units);
    davit.apply(LocalVolumesTest.manifests(parameters, mode)).ok();
    run(
        Stream.concat(Stream.of("mount", "data", target, "--persist"), Stream.of(flags))
            .toArray(String[]::new));
  }

  @AfterEach
  void nothingIsLeft() {
    assertThat(bash("findmnt -rn; losetup -l; find " + units + " -name 'davit*'"))
        .doesNotContain(folder.toString());
    assertThat(davit.home().resolve("node/local")).isEmptyDirectory();
  }

  @Test
  void aClaimIsUnmountedEverywhereAndATypoNowhere() throws IOException {
    mount("", "Filesystem");
    run("mount", "data", target + "2");

    assertThat(run("unmount", "dtaa")).isEqualTo("nothing is mounted at dtaa\n");
    assertThat(run("unmount", "data", "-n", "other")).isEqualTo("nothing is mounted at data\n");
    assertThat(run("unmount", "data"))
        .contains(target + " is unmounted", target + "2 is unmounted");
    assertThat(run("unmount", "default/data")).isEqualTo("nothing is mounted at default/data\n");
  }

  @Test
  void aLinkLeadsToTheTargetAndItsUnit() throws IOException {
    mount("", "Filesystem");
    Path link = Files.createSymbolicLink(folder.resolve("link"), Path.of(target));

    assertThat(run("unmount", link.toString())).contains("is unmounted", ".service removed");
  }

  @ParameterizedTest
  @CsvSource({
    "'',Filesystem,new/target",
    "fsType: ext4,Filesystem,old/target",
    "'',Filesystem,data",
    "'',Block,new/target"
  })
  void aTargetIsFoundAfterItsParentWasRenamed(String parameters, String mode, String name)
      throws IOException {
    mount(parameters, mode, mode.equals("Block") ? "--read-only" : "--fs-group=0");
    Files.move(folder.resolve("old"), folder.resolve("new"));

    assertThat(run("unmount", name.contains("/") ? folder.resolve(name).toString() : name))
        .contains("is unmounted");

    assertThat(folder.resolve("new")).isEmptyDirectory();
  }
}
