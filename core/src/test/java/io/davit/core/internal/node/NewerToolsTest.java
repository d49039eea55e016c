package io.davit.core.internal.node;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.host.CommandResult;
import io.davit.api.host.MountEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nodes whose e2fsprogs and xfsprogs differ in age. */
class NewerToolsTest extends NodeFixture {
  private static final String CLEAN = "Filesystem state:         clean\n";

  @BeforeEach
  void plugDisk() {
    useDevice();
  }

  @Test
  void aCleanFileSystemThatE2fsckIsTooOldForMounts() {
    madeByNewerTools(CLEAN);
    List<String> notices = new ArrayList<>();

    davit.withNotices(notices::add).mount(volume, first);

    assertThat(node.mounts().at(first).map(MountEntry::readOnly)).contains(false);
    assertThat(notices).singleElement().asString().contains("too old", "FEATURE_C12");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Filesystem state:         clean with errors\n",
        "Filesystem state:         not clean\n",
        CLEAN + "FS Error count:           3\n",
        CLEAN + "Journal errno:            -5\n",
        ""
      })
  void aDamagedOneDoesNot(String superblock) {
    madeByNewerTools(superblock);

    assertFails(ErrorKind.FAILED, () -> davit.mount(volume, first))
        .hasMessageContaining("upgrade e2fsprogs");
    assertThat(node.mountLog()).isEmpty();
  }

  @Test
  void anErrorThatOnlyTheJournalKnowsOfIsFoundBeforeAWritableMount() {
    madeByNewerTools(CLEAN + "Filesystem features:      has_journal needs_recovery\n");
    node.onMount(call -> madeByNewerTools("Filesystem state:         clean with errors\n"));

    assertFails(ErrorKind.FAILED, () -> davit.mount(volume, first));

    assertThat(node.mountLog()).singleElement().matches(call -> call.hasOption("ro"));
    assertThat(node.mounts().table()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"4, needs repair by hand", "12, needs repair by hand", "8, could not be checked"})
  void anyOtherFailureOfTheCheckStopsTheMount(int exit, String message) {
    madeByNewerTools(CLEAN);
    node.program("e2fsck", command -> CommandResult.of(command, exit, "", "Input/output error"));

    assertFails(ErrorKind.FAILED, () -> davit.mount(volume, first)).hasMessageContaining(message);
    assertThat(node.mountLog()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "'', -q -m rmapbt=0 -m metadir=0 -i nrext64=0 -i exchange=0 -n parent=0",
    "metadir|exchange|parent, -q -m rmapbt=0 -i nrext64=0",
    "metadir|nrext64|exchange|parent, -q -m rmapbt=0",
    "rmapbt|metadir|nrext64|exchange|parent, -q"
  })
  void mkfsXfsTurnsOffTheFeaturesThatItKnows(String unknown, String options) {
    assertFormats(
        "xfs",
        options,
        words ->
            IntStream.range(1, words.size())
                .filter(at -> words.get(at).matches("(" + unknown + ")=0"))
                .mapToObj(at -> "unknown option " + words.get(at - 1) + " " + words.get(at))
                .findFirst());
  }

  /** The rows are e2fsprogs 1.47, 1.43 to 1.46, and 1.42, which reads only the last -O. */
  @ParameterizedTest
  @CsvSource({
    "'', true, -q -F -m0 -O ^metadata_csum_seed -O ^orphan_file",
    "orphan_file, true, -q -F -m0 -O ^metadata_csum_seed",
    "orphan_file|metadata_csum_seed, false, -q -F -m0"
  })
  void mke2fsTurnsOffTheFeaturesThatItKnowsAndNoneOn(
      String unknown, boolean readsAll, String options) {
    assertFormats(
        "ext4",
        options,
        words ->
            words.stream()
                .filter(word -> word.startsWith("^"))
                .reduce((earlier, last) -> readsAll ? earlier + "," + last : last)
                .filter(features -> features.matches(".*\\^(" + unknown + ")(,.*)?"))
                .map(features -> "Invalid filesystem option set: " + features));
  }

  private void assertFormats(
      String type, String options, Function<List<String>, Optional<String>> complaint) {
    List<String> accepted = new ArrayList<>();
    node.program(
        "mkfs." + type,
        command -> {
          Optional<String> refusal = complaint.apply(command.arguments());
          if (refusal.isPresent()) {
            return CommandResult.of(command, 1, "", refusal.get() + "\n");
          }
          accepted.add(String.join(" ", command.arguments()));
          disk.withFileSystem(type);
          return CommandResult.of(command, 0, "", "");
        });

    davit.mount(volume.toBuilder().fsType(type).build(), first);

    assertThat(accepted).containsExactly("mkfs.%s %s %s".formatted(type, options, DEVICE));
  }

  private void madeByNewerTools(String superblock) {
    disk.withFileSystem("ext4");
    node.program(
        "e2fsck",
        command ->
            CommandResult.of(
                command,
                12,
                "/dev/sdx: ********** WARNING: Filesystem still has errors **********\n",
                "/dev/sdx has unsupported feature(s): FEATURE_C12\ne2fsck: Get a newer version of e2fsck!\n"));
    node.program(
        "resize2fs",
        command ->
            CommandResult.of(
                command, 1, "", "resize2fs: Filesystem has unsupported feature(s) (/dev/sdx)\n"));
    node.program("dumpe2fs", command -> CommandResult.of(command, 0, superblock, ""));
  }
}
