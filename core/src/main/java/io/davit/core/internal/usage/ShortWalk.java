package io.davit.core.internal.usage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Measures small trees with one {@code find}, and gives up at the first large or slow one. One
 * {@code du} would count a file that two trees share only for the first, and shows no progress.
 */
final class ShortWalk {
  static final String VANISHED = "No such file or directory";

  private static final Duration LIMIT = Duration.ofSeconds(1);
  private static final int BLOCK_BYTES = 512;

  /** Follows each tree, so that every line and every error belongs to one of them. */
  private static final String END = "/dev/null";

  private final long maxEntries;
  private final List<Optional<TreeSize>> finished = new ArrayList<>();
  private final StringBuilder unread = new StringBuilder();
  private final Set<String> linked = new HashSet<>();
  private long bytes;
  private long inodes;
  private long entries;
  private boolean failed;

  private ShortWalk(long maxEntries) {
    this.maxEntries = maxEntries;
  }

  /**
   * Returns the sizes of the trees before the one at which it gave up, if any. That of a tree that
   * cannot be read in full is empty.
   */
  static List<Optional<TreeSize>> run(List<Tree> trees, long maxEntries)
      throws InterruptedException {
    ShortWalk walk = new ShortWalk(maxEntries);
    Process find =
        Walkers.start(Walkers.command(trees.get(0).root(), LIMIT.plusSeconds(1), command(trees)));
    try {
      walk.follow(find);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      find.destroy();
    }
    return walk.finished;
  }

  private static List<String> command(List<Tree> trees) {
    List<String> find = new ArrayList<>(List.of("find", "-H"));
    trees.forEach(tree -> find.addAll(List.of(tree.root().toString(), END)));
    find.add("-xdev");
    for (Tree tree : trees) {
      tree.mountPatterns().forEach(mount -> find.addAll(List.of("-path", mount, "-prune", "-o")));
    }
    find.addAll(List.of("-printf", "%d %y %b %n %i\\n"));
    return find;
  }

  // Polls, since a program that hangs in the kernel keeps its pipe open even when it is killed.
  private void follow(Process find) throws IOException, InterruptedException {
    long end = System.nanoTime() + LIMIT.toNanos();
    InputStream output = find.getInputStream();
    byte[] read = {};
    boolean ended = false;
    while (!ended && entries <= maxEntries && System.nanoTime() - end < 0) {
      ended = find.waitFor(read.length > 0 ? 0 : 2, TimeUnit.MILLISECONDS);
      // The JDK swaps the pipe for a buffer when the program ends, holding this monitor.
      synchronized (output) {
        read = output.readNBytes(output.available());
      }
      take(new String(read, ISO_8859_1));
    }
  }

  private void take(String text) {
    unread.append(text);
    int from = 0;
    for (int to = unread.indexOf("\n"); to >= 0; to = unread.indexOf("\n", from)) {
      count(unread.substring(from, to));
      from = to + 1;
    }
    unread.delete(0, from);
  }

  private void count(String line) {
    entries++;
    String[] fields = line.split(" ");
    if (fields.length != 5 || !isNumber(fields[0]) || !isNumber(fields[2])) {
      failed |= !line.endsWith(VANISHED);
    } else if (line.startsWith("0 c ")) {
      finished.add(
          failed || inodes == 0 ? Optional.empty() : Optional.of(new TreeSize(bytes, inodes)));
      bytes = 0;
      inodes = 0;
      entries = 0;
      failed = false;
      linked.clear();
    } else if (fields[1].equals("d") || fields[3].equals("1") || linked.add(fields[4])) {
      bytes += Long.parseLong(fields[2]) * BLOCK_BYTES;
      inodes++;
    }
  }

  private static boolean isNumber(String field) {
    return !field.isEmpty() && Character.isDigit(field.charAt(0));
  }
}
