package io.davit.core.internal.usage;

import io.davit.api.StorageException;
import io.davit.api.host.MountEntry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.slf4j.LoggerFactory;

/**
 * Measures directories. A small one is walked at each call, so a write shows at once. A large one
 * is walked in the background, and the result is kept in the home for every process. Whatever goes
 * wrong, the size is unknown.
 */
public final class DirectorySizes {
  /** The longest that a caller waits for a walk in the background. */
  public static final Duration PATIENCE = Duration.ofMillis(1500);

  static final int SMALL_ENTRIES = 10_000;

  /** Enough to see that a directory is no longer large, or that it need not be walked alone. */
  static final int GLANCE_ENTRIES = 1_000;

  public static final int TREES_AT_ONCE = 500;

  private final Path results;
  private final NavigableMap<String, Path> mountPoints = new TreeMap<>();

  public DirectorySizes(Path home, List<MountEntry> table) {
    results = home.resolve("usage");
    table.forEach(entry -> mountPoints.put(entry.target().toString(), entry.target()));
  }

  /** Spells a path as the other methods need it. It hangs if the path is on a dead mount. */
  public static Optional<Path> real(Path path) {
    try {
      return Optional.of(path.toRealPath());
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  /**
   * Measures a directory or a file, given without links.
   *
   * @param patience how long to wait for a large one, which is measured on if that is too short
   */
  public Optional<TreeSize> of(Path root, Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    LongWalk longWalk = new LongWalk(results, tree(root));
    Optional<LongWalk.Result> last = longWalk.last();
    try {
      boolean fresh = last.filter(LongWalk.Result::isFresh).isPresent();
      List<Optional<TreeSize>> small =
          ShortWalk.run(List.of(longWalk.tree()), fresh ? GLANCE_ENTRIES : SMALL_ENTRIES);
      if (!small.isEmpty()) {
        last.ifPresent(outdated -> longWalk.forget());
        return small.get(0);
      }
      if (!fresh) {
        longWalk.renew(deadline);
        last = longWalk.last();
      }
    } catch (UncheckedIOException | StorageException e) {
      log(root, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return last.flatMap(LongWalk.Result::size);
  }

  /** Returns what the last walk in the background found, without touching the directory. */
  public Optional<TreeSize> lastOf(Path root) {
    return new LongWalk(results, tree(root)).last().flatMap(LongWalk.Result::size);
  }

  /** Measures the smallest of many with few programs, and returns those that need {@link #of}. */
  public List<Path> ofSmall(List<Path> roots, BiConsumer<Path, TreeSize> measured)
      throws InterruptedException {
    List<Path> large = new ArrayList<>();
    int next = 0;
    while (next < roots.size()) {
      List<Path> some = roots.subList(next, Math.min(next + TREES_AT_ONCE, roots.size()));
      List<Optional<TreeSize>> sizes;
      try {
        sizes = ShortWalk.run(some.stream().map(this::tree).toList(), GLANCE_ENTRIES);
      } catch (UncheckedIOException e) {
        log(roots.get(next), e);
        break;
      }
      for (Optional<TreeSize> size : sizes) {
        Path root = roots.get(next++);
        size.ifPresent(known -> measured.accept(root, known));
      }
      if (sizes.size() < some.size()) {
        large.add(roots.get(next++));
      }
    }
    return large;
  }

  private Tree tree(Path root) {
    // The character after "/" is "0".
    String name = root.toString();
    return new Tree(
        root, List.copyOf(mountPoints.subMap(name.concat("/"), name.concat("0")).values()));
  }

  private static void log(Path root, RuntimeException e) {
    LoggerFactory.getLogger(DirectorySizes.class)
        .debug("cannot measure {}: {}", root, e.toString());
  }
}
