package io.davit.core.internal.host;

import static io.davit.core.Failures.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.host.HostFiles;
import io.davit.api.host.MountCall;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SystemFilesTest {
  private static final byte[] CONTENT = "mine".getBytes(UTF_8);

  private final FakeNode node = new FakeNode();
  private final HostFiles files = new SystemFiles(node.mounts());
  @TempDir Path scratch;

  @Test
  void whatIsCreatedIsPrivate() throws IOException {
    files.write(scratch.resolve("a/record"), CONTENT);
    files.createFile(scratch.resolve("a/mark"));
    files.createDirectories(scratch.resolve("b/c"));

    assertThat(permissions("a/record")).isEqualTo("rw-------");
    assertThat(permissions("a/mark")).isEqualTo("rw-------");
    assertThat(permissions("a")).isEqualTo("rwx------");
    assertThat(permissions("b/c")).isEqualTo("rwx------");
  }

  @Test
  void creatingAFileAgainKeepsItsContent() {
    Path file = scratch.resolve("record");
    files.write(file, CONTENT);

    files.createFile(file);

    assertThat(files.read(file)).hasValue(CONTENT);
  }

  @Test
  void onlyWhatIsAbsentCountsAsAbsent() {
    Path file = scratch.resolve("record");
    assertThat(files.read(file)).isEmpty();
    assertThat(files.list(file)).isEmpty();

    files.write(file, CONTENT);

    assertFails(ErrorKind.FAILED, () -> files.list(file));
    assertFails(ErrorKind.FAILED, () -> files.read(scratch));
  }

  @Test
  void removingATreeCanBeRepeatedAndFollowsNoLink() throws IOException {
    Path outside = scratch.resolve("outside/file");
    files.write(outside, CONTENT);
    files.write(scratch.resolve("tree/deep/file"), CONTENT);
    Files.createSymbolicLink(scratch.resolve("tree/link"), scratch.resolve("outside"));
    Path link = Files.createSymbolicLink(scratch.resolve("link"), scratch.resolve("outside"));

    files.removeTree(scratch.resolve("tree"));
    files.removeTree(scratch.resolve("tree"));
    files.removeTree(link);

    assertThat(files.list(scratch)).containsExactly(scratch.resolve("outside"));
    assertThat(outside).hasBinaryContent(CONTENT);
  }

  @ParameterizedTest
  @ValueSource(strings = {"tree", "tree/deep"})
  void aTreeThatHoldsAMountIsLeftWhole(String mountPoint) throws IOException {
    files.write(scratch.resolve("tree/file"), CONTENT);
    files.createDirectories(scratch.resolve("tree/deep"));
    Path alias = Files.createSymbolicLink(scratch.resolve("alias"), scratch);
    node.mounts().mount(MountCall.of("tmpfs", "tmpfs", scratch.resolve(mountPoint).toRealPath()));

    assertFails(ErrorKind.IN_USE, () -> files.removeTree(alias.resolve("tree")))
        .hasMessageContaining(mountPoint);

    assertThat(scratch.resolve("tree/file")).exists();
  }

  @Test
  void aRelativePathIsNotRemoved() {
    assertFails(ErrorKind.INVALID, () -> files.removeTree(Path.of("no-such-tree")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"volumes/.", "volumes/a/..", "link/."})
  void aNameOfDotsDoesNotStandForEveryVolume(String root) throws IOException {
    files.write(scratch.resolve("volumes/a/file"), CONTENT);
    Files.createSymbolicLink(scratch.resolve("link"), scratch.resolve("volumes"));

    assertFails(ErrorKind.INVALID, () -> files.removeTree(scratch.resolve(root)));

    assertThat(scratch.resolve("volumes/a/file")).exists();
  }

  private String permissions(String name) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(scratch.resolve(name)));
  }
}
