package io.davit.standin.iscsi;

import static io.davit.standin.iscsi.IscsiStandIn.require;

import io.davit.standin.iscsi.TargetHost.Image;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;

/**
 * The effect of the {@code copy_} steps. A pool has reflinks, within itself, until a test says that
 * it has none. Any other copy is made by a worker, which moves on whenever somebody looks at it.
 */
public final class Copies {
  private static final String NOTE = ".copy";
  private static final String PART = ".copy.part";
  private static final String WHOLE = ".copy.whole";
  private static final String FAILED = ".copy.failed";

  private final TargetHost host;
  private final Map<String, Worker> workers = new ConcurrentSkipListMap<>();
  private final Map<String, Instant> finishedAt = new HashMap<>();
  private final Map<String, Long> sizes = new HashMap<>();
  private volatile boolean reflinks = true;
  private volatile int looksNeeded = 2;
  private volatile String failure = "";
  private String lockedStem = "";

  Copies(TargetHost host) {
    this.host = host;
  }

  private record Order(String stem, String source, long bytes, String record, String line) {
    static Order of(List<String> words) {
      require(words.size() == 5, "unknown arguments", words);
      return new Order(
          words.get(0), words.get(1), Long.parseLong(words.get(2)), words.get(3), words.get(4));
    }
  }

  private static final class Worker {
    final Order order;
    final Image source;
    final Set<String> readers = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    int looks;

    Worker(Order order, Image source) {
      this.order = order;
      this.source = source;
    }
  }

  /** Makes the pools like xfs, or like ext4. */
  public void setReflinks(boolean supported) {
    reflinks = supported;
  }

  /** Says at which look a worker ends. By default that is the second. */
  public void setLooksNeeded(int looks) {
    looksNeeded = looks;
  }

  /** Has each copy fail with this message from {@code cp}; with none, they work again. */
  public void failWith(String message) {
    failure = message;
  }

  Set<String> leftovers() {
    return workers.keySet().stream().map(stem -> "worker for " + stem).collect(Collectors.toSet());
  }

  /** Returns the size that each unfinished copy is to have, by the file that notes it. */
  Map<String, Long> promisedSizes() {
    sizes.keySet().retainAll(host.files.keySet());
    return sizes;
  }

  void killWorkers() {
    workers.clear();
  }

  void startScript() {
    lockedStem = "";
  }

  boolean isReading(String file) {
    return workers.values().stream().anyMatch(worker -> worker.order.source().equals(file));
  }

  /** Whoever may log in to the source of a running copy must have been attached as a reader. */
  void requireStillSources() {
    for (Worker worker : workers.values()) {
      String source = worker.order.source();
      for (String line : host.files.getOrDefault(worker.order.record(), "").lines().toList()) {
        if (line.startsWith("attached ")) {
          require(line.endsWith(" ro"), "a writer beside a copy", source);
          worker.readers.add(line.split(" ", -1)[3]);
        }
      }
      host.exports()
          .filter(
              export -> export.luns.values().stream().anyMatch(disk -> disk.file().equals(source)))
          .flatMap(export -> export.admitted.stream())
          .filter(name -> !name.equals("0.0.0.0"))
          .forEach(
              name -> require(worker.readers.contains(name), "a stranger beside a copy", name));
    }
  }

  String step(String name, List<String> words, boolean poolLocked) {
    String stem = words.get(0);
    if (!name.equals("copy_lock")) {
      boolean needsPool = Set.of("copy_begin", "copy_place", "copy_unread").contains(name);
      require(needsPool == poolLocked, "the pool's lock is wrongly held or not held", name);
    }
    if (Set.of("copy_probe", "copy_reflink", "copy_start", "copy_place").contains(name)) {
      require(stem.equals(lockedStem), "a change without the copy's lock", name);
    }
    switch (name) {
      case "copy_survey" -> {
        return survey(stem, words.get(1));
      }
      case "copy_needing" -> {
        return words.stream()
            .filter(
                each -> !host.isMarked(poolOf(each)) || (has(each + NOTE) && !has(each + WHOLE)))
            .map(each -> each + "\n")
            .collect(Collectors.joining());
      }
      case "copy_probe" -> {
        host.need(words.get(1), 0);
        host.images.remove(stem + PART);
        return canReflink(stem, words.get(1)) ? "reflink\n" : "";
      }
      case "copy_begin" -> {
        Exit.unless(!has(stem + NOTE), 75, "");
        clear(stem);
        host.files.put(stem + NOTE, words.get(1));
        sizes.put(stem + NOTE, Long.valueOf(words.get(2)));
      }
      case "copy_lock" -> {
        host.marked(poolOf(stem));
        Exit.unless(!workers.containsKey(stem), 73, "");
        Exit.unless(words.get(1).equals(host.files.get(stem + NOTE)), 75, "");
        lockedStem = stem;
      }
      case "copy_reflink" -> {
        require(canReflink(stem, words.get(1)), "no reflink can be made", words.get(1));
        if (!has(stem + WHOLE)) {
          finish(Order.of(words), host.need(words.get(1), 0));
        }
      }
      case "copy_start" -> start(Order.of(words));
      case "copy_unread" -> Exit.unless(!isReading(stem), 74, "");
      case "copy_place" -> {
        require(has(stem + ".record"), "a disk before its record", stem);
        if (has(stem + WHOLE)) {
          host.images.putIfAbsent(stem + ".img", host.image(stem + WHOLE));
        }
        clear(stem);
      }
      case "copy_drop" -> {
        host.marked(poolOf(stem));
        if (words.get(1).equals(host.files.get(stem + NOTE))) {
          clear(stem);
        }
      }
      default -> require(false, "unknown step", name);
    }
    return "";
  }

  private void start(Order order) {
    if (!has(order.stem() + WHOLE)) {
      Image source = host.need(order.source(), 0);
      String record = host.files.getOrDefault(order.record(), "");
      require(
          record.startsWith("format snapshot-") || record.startsWith("format 2\n"),
          "release 0.1.0 would let a writer in",
          order.source());
      host.images.put(order.stem() + PART, new Image());
      workers.put(order.stem(), new Worker(order, source));
    }
    lockedStem = "";
  }

  private void finish(Order order, Image source) {
    Image copy = new Image();
    host.images.put(order.stem() + PART, copy);
    Exit.unless(failure.isEmpty(), 1, failure);
    Exit.unless(
        host.files.getOrDefault(order.record(), "").lines().anyMatch(order.line()::equals), 66, "");
    copy.sizeBytes = Math.max(order.bytes(), source.sizeBytes);
    copy.content.seenBytes.set(copy.sizeBytes);
    copy.content.data.withContentOf(source.content.data);
    host.images.remove(order.stem() + PART);
    host.images.put(order.stem() + WHOLE, copy);
    finishedAt.put(order.stem(), Instant.now());
  }

  private String survey(String stem, String source) {
    host.marked(poolOf(stem));
    if (!has(stem + NOTE)) {
      return "";
    }
    long total = has(source) ? sectors(host.image(source)) : 0;
    Worker worker = workers.get(stem);
    String state = "idle";
    String copy = "0 0 0 0.0";
    if (worker != null && advance(worker)) {
      state = "running";
      copy = "0 %d 512 0.0".formatted(total * worker.looks / looksNeeded);
    } else if (has(stem + WHOLE)) {
      Image whole = host.image(stem + WHOLE);
      Instant time = finishedAt.getOrDefault(stem, Instant.EPOCH);
      state = "whole";
      copy =
          "%d %d 512 %d.%09d"
              .formatted(whole.sizeBytes, sectors(whole), time.getEpochSecond(), time.getNano());
    } else if (has(stem + FAILED)) {
      state = "failed";
    }
    return "%s %s\ncopy %s\nsource %d 512\n%s"
        .formatted(
            state,
            host.files.get(stem + NOTE),
            copy,
            total,
            state.equals("whole") && sectors(host.image(stem + WHOLE)) == 0
                ? "blank\n"
                : host.files.getOrDefault(stem + FAILED, ""));
  }

  /** Returns whether the worker is still running. */
  private boolean advance(Worker worker) {
    if (++worker.looks < looksNeeded) {
      return true;
    }
    String stem = worker.order.stem();
    workers.remove(stem);
    try {
      finish(worker.order, worker.source);
    } catch (Exit e) {
      host.images.remove(stem + PART);
      host.files.put(stem + FAILED, e.code + " " + e.getMessage() + "\n");
    }
    return false;
  }

  private void clear(String stem) {
    workers.remove(stem);
    finishedAt.remove(stem);
    host.images.keySet().removeAll(Set.of(stem + PART, stem + WHOLE));
    host.files.keySet().removeAll(Set.of(stem + NOTE, stem + FAILED));
  }

  private boolean canReflink(String stem, String source) {
    return reflinks && poolOf(stem).equals(poolOf(source));
  }

  private boolean has(String file) {
    return host.files.containsKey(file) || host.images.containsKey(file);
  }

  /** A disk that has had a file system counts as half full. */
  static long sectors(Image image) {
    return image.content.data.fileSystemBytes() > 0 ? image.sizeBytes / 2 / 512 : 0;
  }

  private static String poolOf(String file) {
    return file.substring(0, file.lastIndexOf('/'));
  }
}
