package io.davit.core.internal.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.host.MountEntry;
import io.davit.core.internal.host.MountTable;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DirectorySizesTest {
  private static final Duration AMPLE = Duration.ofMinutes(1);

  @TempDir Path folder;
  private Path root;
  private final List<MountEntry> table = new ArrayList<>();

  @BeforeEach
  void makeRoot() throws IOException {
    folder = folder.toRealPath();
    root = Files.createDirectory(folder.resolve("a [volume]*"));
  }

  private DirectorySizes sizes() {
    return new DirectorySizes(folder.resolve("home"), table);
  }

  private static Path write(Path file, int bytes) throws IOException {
    Files.createDirectories(file.getParent());
    return Files.write(file, new byte[bytes]);
  }

  /** Links are far quicker to make than files, and each is an entry to walk. */
  private Path enlarge() throws IOException {
    Path file = write(root.resolve("many/file"), 10);
    for (int i = 0; i < DirectorySizes.SMALL_ENTRIES * 3 / 2; i++) {
      Files.createLink(root.resolve("many/" + i), file);
    }
    return root.resolve("many");
  }

  private static String sh(String script, Path path) throws Exception {
    Process shell = new ProcessBuilder("sh", "-c", script, "sh", path.toString()).start();
    String output = new String(shell.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(shell.waitFor()).isZero();
    return output.strip();
  }

  private static TreeSize du(Path path) throws Exception {
    return new TreeSize(
        Long.parseLong(sh("du -sB1 \"$1\" | cut -f1", path)),
        Long.parseLong(sh("du -s --inodes \"$1\" | cut -f1", path)));
  }

  private Path resultFile() {
    List<Path> results = PrivateFiles.list(folder.resolve("home/usage"));
    assertThat(results).hasSize(1);
    return results.get(0);
  }

  private void recordResult(Duration age, String printed) throws IOException {
    long ended = System.currentTimeMillis() - age.toMillis();
    Files.writeString(resultFile(), (ended - 2000) + "\n" + printed + "\n" + ended + "\n");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itCountsAsDuDoesAndLeavesOutLinksAndMounts(boolean large) throws Exception {
    Path file = write(root.resolve("deep/er/line\n0 c 0 1 1"), 300_000);
    Files.createLink(root.resolve("twin"), file);
    Files.createSymbolicLink(
        root.resolve("out"), write(folder.resolve("x/big"), 900_000).getParent());
    try (RandomAccessFile sparse = new RandomAccessFile(root.resolve("sparse").toFile(), "rw")) {
      sparse.setLength(1L << 30);
    }
    write(root.resolve("mount a/kept"), 50_000);
    if (large) {
      enlarge();
    }
    TreeSize expected = du(root);
    Path mountPoint = write(root.resolve("mount ?/foreign"), 700_000).getParent();
    table.add(new MountTable.Line(mountPoint, "disk", "ext4", "8:1", "/x", List.of()));

    assertThat(sizes().of(root, AMPLE)).hasValue(expected);
    assertThat(expected.bytes()).isLessThan(900_000);
  }

  @Test
  void aWriteToASmallDirectoryShowsAtOnce() throws Exception {
    assertThat(sizes().of(root, AMPLE)).hasValue(du(root));
    write(root.resolve("file"), 100_000);

    assertThat(sizes().of(root, AMPLE)).hasValue(du(root));
  }

  @Test
  void aLargeDirectoryIsMeasuredOnAndItsFigureKeptUntilItIsOld() throws Exception {
    Path many = enlarge();
    TreeSize first = du(root);
    sizes().of(root, Duration.ZERO);
    await().atMost(AMPLE).until(() -> sizes().lastOf(root).equals(Optional.of(first)));
    await().atMost(AMPLE).until(() -> !isWalked());

    recordResult(Duration.ofSeconds(5), "7\n8");
    assertThat(sizes().of(root, AMPLE)).hasValue(new TreeSize(7, 8));

    recordResult(Duration.ofMinutes(3), "7\n8");
    assertThat(sizes().lastOf(root)).hasValue(new TreeSize(7, 8));
    assertThat(sizes().of(root, AMPLE)).hasValue(first);

    recordResult(Duration.ofHours(1), "7\n8");
    assertThat(sizes().lastOf(root)).isEmpty();

    recordResult(Duration.ZERO, "du: cannot read directory 'x': Permission denied\n7\n8");
    assertThat(sizes().of(root, AMPLE)).isEmpty();

    recordResult(Duration.ZERO, "7\n8");
    sh("rm -r \"$1\"", many);
    assertThat(sizes().of(root, AMPLE)).hasValue(du(root));
    assertThat(sizes().lastOf(root)).isEmpty();
  }

  @Test
  void manyAreMeasuredEachForItselfAndALargeOneHidesNone() throws Exception {
    enlarge();
    Path one = write(folder.resolve("one/file"), 100_000);
    Path two = Files.createDirectory(folder.resolve("two"));
    Files.createLink(two.resolve("file"), one);
    Path image = write(folder.resolve("disk.img"), 50_000);
    Map<Path, TreeSize> found = new HashMap<>();

    List<Path> large =
        sizes()
            .ofSmall(
                List.of(one.getParent(), folder.resolve("gone"), root, two, image), found::put);

    assertThat(large).containsExactly(root);
    assertThat(found)
        .isEqualTo(Map.of(one.getParent(), du(one.getParent()), two, du(two), image, du(image)));
  }

  @Test
  void whatIsNotThereIsUnknownAndNotEmpty() {
    assertThat(sizes().of(folder.resolve("gone"), AMPLE)).isEmpty();
  }

  @Test
  void filesThatVanishMeanwhileSpoilNothing() throws Exception {
    write(root.resolve("kept"), 1_000_000);
    long kept = du(root).bytes();
    String churn =
        "cd \"$1\"; while [ ! -e stop ]; do mkdir -p $(seq -f d/%g 40); touch $(seq -f d/%g/f 40); rm -r d; done";
    Process writer = new ProcessBuilder("sh", "-c", churn, "sh", root.toString()).start();
    try {
      for (int i = 0; i < 40; i++) {
        assertThat(sizes().of(root, AMPLE).orElseThrow().bytes()).isBetween(kept, 2 * kept);
      }
    } finally {
      Files.createFile(root.resolve("stop"));
      writer.waitFor();
    }
  }

  @Test
  void onlyTheWalksOfAMountPointAreStopped() throws Exception {
    Process walk = Walkers.start(Walkers.command(root, AMPLE, List.of("sleep", "50")));
    try {
      await().atMost(AMPLE).until(this::isWalked);
      assertThat(Walkers.stopAt(folder.resolve("a"))).isFalse();
      assertThat(Walkers.stopAt(root)).isTrue();
      assertThat(walk.waitFor()).isEqualTo(128 + 15);
    } finally {
      walk.destroy();
    }
  }

  private boolean isWalked() {
    return Walkers.running().stream().anyMatch(walk -> walk.root().equals(root.toString()));
  }
}
