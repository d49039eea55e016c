package io.davit.core.internal.node;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One volume that a client stages for a reader and for a writer, each at a path of its own. */
class StagingPathsTest extends NodeFixture {
  private Path reading;
  private Path writing;

  @BeforeEach
  void namePaths() {
    reading = folder.resolve("staging/ro");
    writing = folder.resolve("staging/rw");
  }

  static List<Object[]> orders() {
    List<Boolean> both = List.of(true, false);
    return List.of("share", "files", "raw").stream()
        .flatMap(
            kind ->
                both.stream()
                    .flatMap(
                        comes -> both.stream().map(leaves -> new Object[] {kind, comes, leaves})))
        .toList();
  }

  @ParameterizedTest
  @MethodSource("orders")
  void eitherMayComeAndLeaveFirst(String kind, boolean readerComes, boolean readerLeaves) {
    if (!kind.equals("share")) {
      useDevice();
      disk.withFileSystem("ext4");
    }
    Volume used =
        volume.toBuilder()
            .volumeMode(kind.equals("raw") ? VolumeMode.BLOCK : VolumeMode.FILESYSTEM)
            .build();
    come(used, readerComes);
    come(used, !readerComes);
    come(used, readerComes);
    restart();
    assertWorks(true);
    assertWorks(false);

    leave(readerLeaves);
    leave(readerLeaves);
    restart();
    assertWorks(!readerLeaves);
    assertThat(script.log).containsExactly("stage {}");
    assertThat(node.mounts().table())
        .noneMatch(entry -> entry.target().startsWith(path(readerLeaves)));
    assertFails(ErrorKind.IN_USE, () -> unstage(path(!readerLeaves)));

    come(used, readerLeaves);
    assertWorks(readerLeaves);
    leave(!readerLeaves);
    leave(readerLeaves);
    assertNothingIsStaged();
  }

  @Test
  void aReadersVolumeDoesNotMakeTheWritersReadOnly() {
    come(volume, false);
    come(volume.toBuilder().accessModes(Set.of(AccessMode.READ_ONLY_MANY)).build(), true);
    node.breakMount(writing);

    davit.node().publish(davit.node().staged().get(0).volume(), writing, second, WRITABLE);

    assertWorks(false);
    assertWorks(true);
  }

  @Test
  void aDeadMountDoesNotKeepAPathFromLeaving() {
    come(volume, false);
    come(volume, true);
    node.breakMount(writing);

    leave(false);
    davit.node().publish(volume, reading, first, READ_ONLY);

    assertWorks(true);
    leave(true);
    assertNothingIsStaged();
  }

  @ParameterizedTest
  @CsvSource({"false, true", "false, false", "true, true", "true, false"})
  void aMoveThatWasCutShortIsFinishedByEitherPath(boolean recorded, boolean readerLeaves)
      throws IOException {
    useDevice();
    come(volume, false);
    come(volume, true);
    davit.node().unpublish("scripted", volume.handle(), target(false));
    // A kill leaves both paths mounted, whether it comes before or after the record is saved.
    if (recorded) {
      NodeRecords records = new NodeRecords(davit.home());
      NodeRecord record = records.find("scripted", volume.handle()).orElseThrow();
      record.stagingPath = reading;
      record.otherStagingPaths.clear();
      record.otherStagingPaths.add(writing);
      records.save(record);
    }
    node.mounts()
        .mount(
            MountCall.of("none", writing.toString(), Files.createDirectories(reading))
                .withOptions("bind"));
    restart();

    come(volume, true);
    assertWorks(true);
    leave(readerLeaves);
    assertThat(script.log).containsExactly("stage {}");
    leave(!readerLeaves);

    assertNothingIsStaged();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void afterARebootAPathThatDoesNotReturnIsForgotten(boolean reader) {
    come(volume, false);
    come(volume, true);
    node.reboot();

    come(volume, reader);
    leave(reader);

    assertNothingIsStaged();
  }

  @Test
  void anotherVolumesPathAnotherModeAndTheRuntimesOwnMountAreRefused() {
    Volume other = Volume.builder("scripted").handle("v1:b").name("b").build();
    davit.node().stage(other, reading, WRITABLE);
    davit.node().stage(volume, writing, WRITABLE);
    Path third = folder.resolve("third");

    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.node().stage(volume, reading, WRITABLE));
    assertFails(
        ErrorKind.ALREADY_EXISTS,
        () ->
            davit
                .node()
                .stage(volume.toBuilder().volumeMode(VolumeMode.BLOCK).build(), third, WRITABLE));
    assertFails(
        ErrorKind.ALREADY_EXISTS, () -> davit.node().publish(volume, third, first, WRITABLE));
    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.mount(volume, first));
    unstage(writing);
    davit.mount(volume, first);
    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.node().stage(volume, third, WRITABLE));
  }

  private void come(Volume used, boolean reader) {
    MountOptions options = WRITABLE.withReadOnly(reader);
    davit.node().stage(used, path(reader), options);
    davit.node().publish(used, path(reader), target(reader), options);
  }

  private void leave(boolean reader) {
    davit.node().unpublish("scripted", volume.handle(), target(reader));
    unstage(path(reader));
  }

  private void unstage(Path path) {
    davit.node().unstage("scripted", volume.handle(), path);
  }

  private void assertWorks(boolean reader) {
    assertThat(node.mounts().at(target(reader)).map(MountEntry::readOnly)).contains(reader);
    for (Path path : List.of(target(reader), path(reader))) {
      assertThat(davit.node().usage("scripted", volume.handle(), path).problem()).isEmpty();
    }
  }

  private void assertNothingIsStaged() {
    assertThat(node.mounts().table()).isEmpty();
    assertThat(davit.node().staged()).isEmpty();
    assertThat(script.log).last().asString().startsWith("unstage a");
  }

  private void restart() {
    davit.close();
    davit = configure(Davit.builder().home(folder.resolve("home"))).build();
  }

  private Path path(boolean reader) {
    return reader ? reading : writing;
  }

  private Path target(boolean reader) {
    return reader ? first : second;
  }
}
