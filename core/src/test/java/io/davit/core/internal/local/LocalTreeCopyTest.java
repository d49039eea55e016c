package io.davit.core.internal.local;

import static io.davit.core.Failures.assertFails;
import static io.davit.core.internal.local.Bash.bash;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.api.host.MountCall;
import io.davit.core.Davit;
import io.davit.core.Intent;
import io.davit.core.MountOptions;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a copy of a directory keeps, with the machine's real programs. */
class LocalTreeCopyTest {
  private static final String TREE =
      """
      mkdir -p sub/locked
      echo one > sub/locked/file
      ln sub/locked/file hard
      echo two > "$(printf 'caf\\351\\n-rf *')"
      ln -s /etc outside
      ln -s nowhere dangling
      mkfifo pipe
      truncate -s 1G sparse
      chmod 4711 hard
      chmod 500 sub/locked
      [ "$(id -u)" != 0 ] || chown -h 1234:5678 . sub dangling
      chmod 2770 .
      touch -h -d '2001-02-03 04:05:06.789' . sub dangling hard""";
  private static final String DESCRIBE =
      """
      cd data
      find . -printf '%p %y %m %U:%G %T@ %n %l\\n' | sort | cat -v
      cat hard caf*
      stat -c '%s %b' sparse""";

  @TempDir Path scratch;
  private final FakeNode node = new FakeNode();
  private Davit davit;

  @AfterEach
  void stop() throws Exception {
    davit.close();
    bash(scratch, "chmod -R u+rwx .");
  }

  private static VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "local").size("1Gi");
  }

  private Path folder(String name) {
    return scratch.resolve("home/plugins/local/volumes").resolve(name);
  }

  @Test
  void aRestoreAndACloneKeepEveryKindOfFile() throws Exception {
    davit = Davit.builder().home(scratch.resolve("home")).privileged(false).build();
    Volume source = davit.provision(spec("a").build());
    bash(folder("a/data"), TREE);
    String before = bash(folder("a"), DESCRIBE);

    Snapshot snapshot = davit.snapshots().take(source, "s");
    davit.provision(spec("cloned").fromVolume(source).parameter("mode", "0700").build());
    bash(folder("a/data"), "echo later > hard");
    davit.delete(source);
    Volume restored = davit.provision(spec("restored").size("2Gi").fromSnapshot(snapshot).build());
    davit.snapshots().delete(snapshot);

    assertThat(bash(folder("cloned"), DESCRIBE)).isEqualTo(before).contains("./pipe p", "one");
    assertThat(bash(folder("restored"), DESCRIBE)).isEqualTo(before);
    assertThat(restored.sizeBytes()).isEqualTo(2L << 30);
    assertThat(folder("").toFile().list()).containsExactlyInAnyOrder("cloned", "restored");
  }

  @Test
  void aTreeThatIsTooDeepForCpIsRefusedAndLeavesNothing() throws Exception {
    davit = Davit.builder().home(scratch.resolve("home")).privileged(false).build();
    Volume source = davit.provision(spec("a").build());
    bash(folder("a/data"), "mkdir -p $(printf '%0200d/' $(seq 30))");

    assertFails(ErrorKind.FAILED, () -> davit.snapshots().take(source, "s"))
        .hasMessageMatching(".{1,600}: File name too long");

    davit.delete(source);
    assertThat(folder("")).isEmptyDirectory();
  }

  @Test
  void abandoningASnapshotKeepsDataThatItFoundInItsPlace() throws Exception {
    davit = Davit.builder().home(scratch.resolve("home")).privileged(false).build();
    Volume source = davit.provision(spec("a").build());
    bash(folder(""), "mkdir -p .snapshot-s/data; echo found > .snapshot-s/data/file");
    Intent intent = Intent.inMemory();

    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.snapshots().take(source, "s", intent));
    davit.snapshots().abandon(source, "s", intent);

    assertThat(folder(".snapshot-s/data/file")).hasContent("found");
  }

  @Test
  void writersAndMountsInsideAreRefusedAndReadersAreNot() throws Exception {
    davit = node.install(Davit.builder().home(scratch.resolve("home"))).build();
    Volume source = davit.provision(spec("a").build());
    Path inside = Files.createDirectory(folder("a/data/inside"));
    Path outside = Files.createDirectory(scratch.resolve("outside"));

    node.mounts().mount(MountCall.of("tmpfs", "other", inside));
    assertFails(ErrorKind.IN_USE, () -> davit.snapshots().take(source, "s"))
        .hasMessageContaining("inside it, at " + inside);
    node.mounts().unmount(inside);

    node.mounts()
        .mount(MountCall.of("none", inside.toString(), outside).withOptions(List.of("bind")));
    assertFails(ErrorKind.IN_USE, () -> davit.snapshots().take(source, "s"))
        .hasMessageContaining("mounted at " + outside);
    node.mounts().unmount(outside);
    assertThat(folder("").toFile().list()).containsExactly("a");

    davit.mount(source, outside, MountOptions.defaults().withReadOnly(true));
    assertThat(davit.snapshots().exists(davit.snapshots().take(source, "s"))).isTrue();
  }

  @Test
  void aClientsStagedMountIsNoWriterUntilItIsPublishedForWriting() throws Exception {
    davit = node.install(Davit.builder().home(scratch.resolve("home"))).build();
    Volume source = davit.provision(spec("a").build());
    Path staging = Files.createDirectory(scratch.resolve("globalmount"));
    Path pod = scratch.resolve("pod");
    MountOptions writable = MountOptions.defaults();
    davit.node().stage(source, staging, writable);
    davit.node().publish(source, staging, scratch.resolve("reader"), writable.withReadOnly(true));

    assertThat(davit.snapshots().exists(davit.snapshots().take(source, "s"))).isTrue();

    davit.node().publish(source, staging, pod, writable);
    assertFails(ErrorKind.IN_USE, () -> davit.snapshots().take(source, "t"))
        .hasMessageContaining("mounted at " + pod);
  }
}
