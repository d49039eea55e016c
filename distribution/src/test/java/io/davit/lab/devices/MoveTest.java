package io.davit.lab.devices;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.lab.support.Archive;
import io.davit.lab.support.AwkwardTree;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code davit move} between {@code local} classes, while the claim is mounted and written. */
class MoveTest {
  private static final String MANIFESTS =
      """
      {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: old}, provisioner: local, parameters: {%s}}
      ---
      {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: new}, provisioner: local, parameters: {%s}}
      ---
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {storageClassName: old, volumeMode: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 16Mi}}}
      """;

  @TempDir Path folder;
  private Path home;
  private Path mount;

  @BeforeEach
  void choosePaths() {
    home = folder.resolve("home");
    mount = folder.resolve("data");
  }

  @AfterEach
  void nothingIsLeft() {
    davit("unmount data").ok();
    davit("move data --finish").ok();
    davit("delete claim data").ok();
    assertThat(bash("findmnt -rn; losetup -l")).doesNotContain(folder.toString());
    assertThat(home.resolve("plugins/local/volumes")).isEmptyDirectory();
  }

  private Shell.Result davit(String words) {
    return InProcess.run(
        Stream.concat(Stream.of("--home", home.toString()), Stream.of(words.split(" "))).toList());
  }

  private void mountNewClaim(String from, String to, String mode) throws IOException {
    Path file = Files.writeString(folder.resolve("in.yaml"), MANIFESTS.formatted(from, to, mode));
    davit("apply -f %s --mount %s".formatted(file, folder)).ok();
  }

  /** Starts the move, and returns when it waits for the unmount. */
  private CompletableFuture<Shell.Result> startMove(String options) {
    CompletableFuture<Shell.Result> move =
        CompletableFuture.supplyAsync(
            () -> davit("move data --to new --apply --timeout 60s" + options),
            task -> new Thread(task).start());
    awaitStopping(move::isDone);
    assertThat(move).isNotDone();
    return move;
  }

  private void awaitStopping(BooleanSupplier hasEnded) {
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> hasEnded.getAsBoolean() || davit("get moves").ok().contains(" stopping "));
  }

  @Test
  void ext4BecomesXfsWithEveryWrite() throws IOException {
    mountNewClaim("fsType: ext4", "fsType: xfs", "Filesystem");
    AwkwardTree.fill(mount, folder);
    assertThat(davit("move data --to new").ok()).contains("the mount at " + mount);
    String writes =
        "cd %s; until [ -e %s/stop ]; do date +%%N >>log; date +%%N >new; mv new state; sleep 0.01; done"
            .formatted(mount, folder);
    CompletableFuture<Shell.Result> move;
    try (Shell.Running writer = Shell.start(List.of("bash", "-ec", writes), "")) {
      move = startMove(" --size 320Mi --verify");
      assertThat(davit("mount data " + folder.resolve("late")).failed(1)).contains("move");
      Files.createFile(folder.resolve("stop"));
      writer.finish().ok();
    }
    // Neither the size nor the time tells of the first of these changes.
    bash(
        "cd %s; echo SECRET >private; touch -r tool private; rm -r empty; mv dir moved"
            .formatted(mount));
    String before = AwkwardTree.describe(mount);
    davit("unmount data").ok();

    move.join().ok();

    davit("mount data " + mount).ok();
    assertThat(bash("findmnt -no FSTYPE " + mount)).isEqualTo("xfs");
    assertThat(AwkwardTree.describe(mount)).isEqualTo(before).contains("./log");
  }

  @Test
  void aRawVolumeIsOpenedAgainAfterASignalAndMovesWhenTheCommandIsRepeated() throws IOException {
    mountNewClaim("", "", "Block");
    String write = "dd if=/dev/urandom of=" + mount + " bs=1M count=2 conv=fsync status=none seek=";
    bash(write + 0);
    try (Shell.Running first = new Archive(home).start("move", "data", "--to", "new", "--apply")) {
      awaitStopping(() -> !first.process().isAlive());
      first.process().destroy();
      assertThat(first.finish().failed(143))
          .contains("stopping at a safe point", "repeat the move");
    }
    assertThat(davit("get moves").ok()).contains(" copying ");
    davit("unmount data").ok();
    davit("mount data " + mount).ok();

    CompletableFuture<Shell.Result> move = startMove(" --verify");
    bash(write + 14);
    String before = bash("cksum <" + mount);
    davit("unmount data").ok();
    move.join().ok();
    davit("move data --finish").ok();

    davit("mount data " + mount).ok();
    assertThat(bash("cksum <" + mount)).isEqualTo(before);
    assertThat(davit("get claim data").ok()).containsPattern(" new +\\S+\n$");
  }

  /** The empty files take no bytes, so only the copy itself can find that they do not fit. */
  @Test
  void aTargetThatFillsUpLeavesTheClaimOnItsSource() throws IOException {
    mountNewClaim("", "fsType: ext4", "Filesystem");
    Files.writeString(mount.resolve("file"), "kept");
    CompletableFuture<Shell.Result> move = startMove("");
    bash("cd %s; touch {1..5000}".formatted(mount));
    davit("unmount data").ok();

    assertThat(move.join().failed(1)).contains("--size");

    assertThat(davit("get moves -o json").ok()).isEqualTo("[]\n");
    assertThat(davit("get volumes").ok()).hasLineCount(2).contains(" old ");
    davit("mount data " + mount).ok();
    assertThat(bash("cd %s; cat file; ls | wc -l".formatted(mount))).isEqualTo("kept5001");
  }
}
