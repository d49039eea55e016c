package io.davit.core.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.MountCall;
import io.davit.core.Davit;
import io.davit.core.Failures;
import io.davit.core.Intent;
import io.davit.core.MountOptions;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What happens to a local volume whose files someone has removed, cut or made awkward. */
class LocalDataTest {
  /** 100 levels of 200 characters, each with an unreadable directory and a name that is no text. */
  private static final String DEEP_TREE =
      """
      for level in $(seq 100); do
        mkdir -p locked/inner "$(printf %0200d 0)"
        touch "$(printf 'caf\\351')"
        ln -s "$OUTSIDE" link
        mkfifo pipe
        chmod 000 locked
        cd -P "$(printf %0200d 0)" 2>/dev/null
      done
      touch bottom""";

  @TempDir Path scratch;
  private final FakeNode node = new FakeNode();
  private Davit davit;
  private Path folder;

  @BeforeEach
  void start() {
    davit = node.install(Davit.builder().home(scratch.resolve("home"))).build();
    folder = scratch.resolve("home/plugins/local/volumes/a");
  }

  @AfterEach
  void stop() throws Exception {
    davit.close();
    bash(scratch, "chmod -R u+rwx .; rm -rf home");
  }

  @ParameterizedTest
  @CsvSource({
    "directory, rmdir data, has gone",
    "directory, rmdir data && touch data, has gone",
    "ext4, rm disk.img, has gone",
    "raw, rm disk.img, has gone",
    "raw, truncate -s 1M disk.img, has been cut",
    "ext4, truncate -s 0 disk.img, has been cut"
  })
  void lostDataIsNeverMadeAnew(String kind, String damage, String message) throws Exception {
    Volume volume = davit.provision(spec(kind));
    bash(folder, damage);
    String before = bash(folder, "ls -l");

    assertThat(davit.exists(volume)).isFalse();
    assertThat(davit.list(spec(kind)))
        .singleElement()
        .matches(listed -> listed.damage().isPresent());
    assertFails(ErrorKind.NOT_FOUND, message, () -> davit.expand(volume, 32 * Sizes.MIB));
    assertFails(ErrorKind.NOT_FOUND, message, () -> davit.mount(volume, scratch.resolve("at")));
    assertFails(ErrorKind.NOT_FOUND, message, () -> davit.provision(spec(kind)));
    assertThat(bash(folder, "ls -l")).isEqualTo(before);

    davit.delete(volume);
    assertThat(folder).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({
    "directory, echo mine >data/file",
    "raw, echo mine | dd of=disk.img bs=1M seek=15 conv=notrunc"
  })
  void dataWithoutItsRecordIsNeitherAdoptedNorAbandoned(String kind, String write)
      throws Exception {
    Volume volume = davit.provision(spec(kind));
    bash(folder, write + "; rm volume.json");
    Intent intent = Intent.inMemory();

    assertThat(davit.list(spec(kind)))
        .singleElement()
        .matches(listed -> listed.damage().isPresent());
    assertFails(
        ErrorKind.NOT_FOUND, "restore it", () -> davit.mount(volume, scratch.resolve("at")));
    assertFails(
        ErrorKind.ALREADY_EXISTS, "no volume.json", () -> davit.provision(spec(kind), intent));
    davit.abandon(spec(kind), intent);
    assertThat(bash(folder, "grep -rl mine .")).isNotEmpty();

    davit.delete(volume);
    assertThat(folder).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource({"directory, mkdir data", "raw, truncate -s 16M disk.img"})
  void aProvisionThatWasCutShortIsFinished(String kind, String firstStep) throws Exception {
    bash(Files.createDirectories(folder), firstStep);

    assertThat(davit.exists(davit.provision(spec(kind)))).isTrue();
  }

  @Test
  void aDeleteThatAMountStopsLeavesTheVolumeWholeBehindALink() throws Exception {
    Volume volume = davit.provision(spec("directory"));
    bash(scratch, "mv home/plugins/local/volumes disk; ln -s $PWD/disk home/plugins/local/volumes");
    node.mounts().mount(MountCall.of("tmpfs", "tmpfs", folder.resolve("data").toRealPath()));

    assertFails(ErrorKind.IN_USE, "unmount it first", () -> davit.delete(volume));

    assertThat(davit.exists(volume)).isTrue();
  }

  @Test
  void theRecordKeepsItsFirstFormat() {
    davit.provision(spec("ext4"));

    assertThat(folder.resolve("volume.json"))
        .hasContent(
            """
            {
              "version" : 1,
              "name" : "a",
              "kind" : "ext4",
              "sizeBytes" : 16777216
            }
            """);
  }

  @ParameterizedTest
  @CsvSource({
    "'', FAILED, is damaged",
    "'{\"version\":1', FAILED, is damaged",
    "'{\"name\":\"a\"}', FAILED, is damaged",
    "'{\"version\":2}', UNSUPPORTED, newer Davit"
  })
  void aRecordThatCannotBeReadIsRefused(String content, ErrorKind kind, String message)
      throws IOException {
    Volume volume = davit.provision(spec("directory"));
    Files.writeString(folder.resolve("volume.json"), content);

    assertFails(kind, message, () -> davit.expand(volume, 32 * Sizes.MIB));
    assertThat(folder.resolve("volume.json")).hasContent(content);
  }

  @Test
  void whatADeleteLeftBehindNeverReachesANewVolume() throws Exception {
    davit.provision(spec("directory"));
    bash(folder, "touch data/old; mv volume.json deleting");

    davit.provision(spec("directory"));

    assertThat(folder.resolve("data")).isEmptyDirectory();
  }

  @Test
  void aTreeDeeperThanAnyPathIsDeletedAndNoLinkIsFollowed() throws Exception {
    Volume volume = davit.provision(spec("directory"));
    Path outside = Files.createFile(Files.createDirectory(outside()).resolve("file"));
    bash(folder.resolve("data"), DEEP_TREE);

    davit.delete(volume);

    assertThat(folder).doesNotExist();
    assertThat(outside).exists();
  }

  @Test
  void aTreeDeeperThanAnyPathIsGivenToItsGroup() throws Exception {
    // The fake node's binds show no files, while a link does.
    davit.close();
    davit = Davit.builder().home(scratch.resolve("home")).privileged(false).build();
    Volume volume = davit.provision(spec("directory"));
    bash(folder.resolve("data"), DEEP_TREE.replace("chmod 000 locked", ""));
    int group = (Integer) Files.getAttribute(folder, "unix:gid");

    davit.mount(volume, scratch.resolve("at"), MountOptions.defaults().withFsGroup(group));

    assertThat(
            bash(
                folder,
                "find data -type d ! -perm -2770 -printf d -o -type f ! -perm -660 -printf f"))
        .isEmpty();
    davit.unmount(scratch.resolve("at"));
  }

  @Test
  void dataBehindALinkIsNotCalledDeleted() throws Exception {
    Volume volume = davit.provision(spec("directory"));
    bash(folder, "mv data \"$OUTSIDE\"; ln -s \"$OUTSIDE\" data");

    assertFails(ErrorKind.FAILED, outside().toString(), () -> davit.delete(volume));

    assertThat(davit.exists(volume)).isTrue();
  }

  @Test
  void aVolumeThatIsOutOfSightIsNotCalledDeleted() throws Exception {
    Volume volume = davit.provision(spec("directory"));
    Files.move(folder.getParent(), outside());

    assertFails(ErrorKind.UNAVAILABLE, "not mounted", () -> davit.delete(volume));
  }

  private static VolumeSpec spec(String kind) {
    VolumeSpec.Builder spec = VolumeSpec.builder("a", "local").size("16Mi");
    return switch (kind) {
      case "directory" -> spec.build();
      case "raw" -> spec.volumeMode(VolumeMode.BLOCK).build();
      default -> spec.fsType(kind).build();
    };
  }

  private Path outside() {
    return scratch.resolve("outside");
  }

  private String bash(Path directory, String script) throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder("bash", "-ec", script).redirectErrorStream(true);
    builder.environment().put("OUTSIDE", outside().toString());
    Process process = builder.directory(directory.toFile()).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  private static void assertFails(ErrorKind kind, String message, Runnable call) {
    Failures.assertFails(kind, call::run).hasMessageContaining(message);
  }
}
