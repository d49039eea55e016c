package io.davit.core.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TreeWalkTest {
  @TempDir Path folder;

  @Test
  void depthCostsNeitherStackNorDescriptors() throws IOException {
    Path root = Files.createDirectory(folder.resolve("d"));
    for (int level = 0; level < 10_000; level++) {
      Path above = Files.createDirectory(folder.resolve("above"));
      Files.move(root, above.resolve("d"));
      Files.move(above, root);
    }
    List<Long> heldAtTheBottom = new ArrayList<>();

    TreeWalk.walk(
        root,
        (entry, attributes) -> {
          if (heldAtTheBottom.isEmpty()) {
            heldAtTheBottom.add(openDirectories());
          }
          Files.delete(entry);
        });

    assertThat(root).doesNotExist();
    assertThat(heldAtTheBottom.get(0)).isLessThan(100);
  }

  @Test
  void aDirectoryThatIsSwappedForALinkDoesNotLeadOutside() throws IOException {
    Path inner = Files.createDirectories(folder.resolve("root/inner"));
    Path outside = Files.createDirectory(folder.resolve("outside"));
    for (String name : List.of("a", "b")) {
      Files.createFile(inner.resolve(name));
      Files.createFile(outside.resolve(name));
    }

    TreeWalk.walk(
        folder.resolve("root"),
        (entry, attributes) -> {
          if (!Files.isSymbolicLink(inner)) {
            Files.move(inner, folder.resolve("moved"));
            Files.createSymbolicLink(inner, outside);
          }
          if (attributes.isRegularFile()) {
            Files.delete(entry);
          }
        });

    assertThat(folder.resolve("moved")).isEmptyDirectory();
    assertThat(outside.toFile().list()).containsOnly("a", "b");
  }

  private static long openDirectories() {
    return Stream.of(new File("/proc/self/fd").listFiles()).filter(File::isDirectory).count();
  }
}
