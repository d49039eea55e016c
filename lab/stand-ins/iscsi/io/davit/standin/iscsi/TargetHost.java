package io.davit.standin.iscsi;

import static io.davit.standin.iscsi.IscsiStandIn.POOL;
import static io.davit.standin.iscsi.IscsiStandIn.SECOND_POOL;
import static io.davit.standin.iscsi.IscsiStandIn.require;

import io.davit.api.Sizes;
import io.davit.api.host.Command;
import io.davit.testkit.FakeDisk;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The target host: its files, and the steps of the plugin's scripts. */
public final class TargetHost {
  public static final long POOL_BYTES = 100 * Sizes.GIB;

  private static final String START = "\n{ # steps\n";
  private static final String END = "} </dev/null";
  private static final String MARKER = "/.davit-pool";
  private static final Set<String> READING =
      Set.of(
          "survey",
          "space",
          "first_bytes",
          "volumes",
          "lock",
          "lio_load",
          "lio_own",
          "need_own",
          "tgt_same_password");

  final Map<String, String> files =
      new TreeMap<>(Map.of(POOL + MARKER, "", SECOND_POOL + MARKER, ""));
  final Map<String, Image> images = new TreeMap<>();

  /** A unit that has run stays active until it is stopped, even without its file. */
  private final Set<String> activeUnits = new TreeSet<>();

  private final IscsiStandIn network;
  private final Tgtd tgtd = new Tgtd(this);
  private final LioKernel lio = new LioKernel(this);
  private final Copies copies = new Copies(this);
  private long freeBytes = POOL_BYTES;
  private boolean poolMounted = true;
  private Consumer<List<String>> afterStep = step -> {};

  TargetHost(IscsiStandIn network) {
    this.network = network;
  }

  static final class Image {
    final Export.Content content = new Export.Content();
    long sizeBytes;
    byte[] firstBytes = {};
  }

  /** Is told of each step that has run. By throwing, it cuts a script short. */
  public void afterStep(Consumer<List<String>> listener) {
    afterStep = listener;
  }

  public void setFreeBytes(long bytes) {
    freeBytes = bytes;
  }

  public void setPoolMounted(boolean mounted) {
    poolMounted = mounted;
  }

  public void setTgtdRunning(boolean running) {
    tgtd.running = running;
  }

  /** Returns the controls of snapshots, restores and clones. */
  public Copies copies() {
    return copies;
  }

  /** Returns the text files, which a test may change. */
  public Map<String, String> files() {
    return files;
  }

  /** Returns the size of each volume's file. */
  public Map<String, Long> imageSizes() {
    return sizesOf(".*/[^./]*\\.img");
  }

  /** Returns the size of each snapshot's file. */
  public Map<String, Long> snapshotSizes() {
    return sizesOf(".*/snapshot\\.[^./]*\\.img");
  }

  private Map<String, Long> sizesOf(String pattern) {
    synchronized (network) {
      Map<String, Long> sizes = new TreeMap<>();
      images.forEach((file, image) -> sizes.put(file, image.sizeBytes));
      sizes.keySet().removeIf(file -> !file.matches(pattern));
      return sizes;
    }
  }

  public FakeDisk content(String file) {
    return image(file).content.data;
  }

  /** Puts a blank volume's file into the pool. */
  public void addImage(String file, long sizeBytes) {
    images.computeIfAbsent(file, unused -> new Image()).sizeBytes = sizeBytes;
  }

  /** Sets what the host reads at the start of a file. No simulated node writes there. */
  public void setFirstBytes(String file, byte[] bytes) {
    image(file).firstBytes = bytes.clone();
  }

  public void loseImage(String file) {
    images.remove(file);
  }

  /** Returns who may log in to a target now. */
  public List<String> admitted(String target) {
    synchronized (network) {
      return exports()
          .filter(export -> export.name.equals(target))
          .flatMap(export -> export.admitted.stream())
          .filter(entry -> !entry.equals("0.0.0.0"))
          .toList();
    }
  }

  /**
   * Loses every live target and running copy, then does what tgt's service and the enabled units do
   * at boot.
   */
  public void restart() {
    synchronized (network) {
      exports().forEach(export -> export.connections.clear());
      copies.killWorkers();
      tgtd.restart();
      lio.exports.clear();
      startUnits();
    }
  }

  /** Restarts the service that restores targetcli's configuration, which wipes LIO's targets. */
  public void restartService(String service) {
    synchronized (network) {
      lio.exports.values().forEach(export -> export.connections.clear());
      lio.exports.clear();
      if (files
          .getOrDefault(dropIn("/etc/systemd/system", service), "")
          .matches("(?s).*\nExecStartPost=.* --no-block restart davit-lio-\\*\\.service'")) {
        startUnits();
      }
    }
  }

  private void startUnits() {
    for (String link : enabledUnits()) {
      Matcher start = Pattern.compile("ExecStart=/bin/sh (.*)").matcher(text(text(link)));
      require(start.find(), "a unit starts nothing", link);
      Exit.of(Command.of("sh"), () -> run(text(start.group(1))));
      activeUnits.add(text(link));
    }
  }

  private List<String> enabledUnits() {
    return files.keySet().stream()
        .filter(file -> file.contains("/multi-user.target.wants/"))
        .toList();
  }

  private static String dropIn(String folder, String service) {
    return folder + "/" + service + ".d/davit-lio.conf";
  }

  Stream<Export> exports() {
    return Stream.concat(tgtd.exports.values().stream(), lio.exports.values().stream());
  }

  Set<String> leftovers() {
    Set<String> all = new TreeSet<>(files.keySet());
    all.removeIf(file -> file.endsWith(MARKER));
    all.addAll(copies.leftovers());
    files.forEach(
        (file, text) ->
            text.lines()
                .filter(line -> file.endsWith(".record") && line.startsWith("reader "))
                .forEach(line -> all.add(line + " in " + file)));
    all.addAll(images.keySet());
    activeUnits.forEach(unit -> all.add("active unit " + unit));
    exports().forEach(export -> all.add("target " + export.name));
    tgtd.accounts.keySet().forEach(user -> all.add("account " + user));
    return all;
  }

  Image image(String file) {
    Image image = images.get(file);
    if (image == null) {
      throw new Exit(66, "");
    }
    return image;
  }

  Image need(String file, long bytes) {
    Exit.unless(image(file).sizeBytes >= bytes, 66, "");
    return image(file);
  }

  private boolean isWhole(String stem) {
    String record = files.getOrDefault(stem + ".record", "");
    Matcher size = Pattern.compile("(?m)^size (\\d+)$").matcher(record);
    Image image = images.get(stem + ".img");
    return size.find()
        && !record.contains("\ndeleting ")
        && image != null
        && image.sizeBytes >= Long.parseLong(size.group(1));
  }

  String run(String script) {
    int start = script.indexOf(START);
    require(start > 0 && script.strip().endsWith(END), "not a script of steps", script.length());
    StringBuilder output = new StringBuilder();
    boolean locked = false;
    copies.startScript();
    for (List<String> step :
        split(script.substring(start + START.length(), script.lastIndexOf(END)))) {
      String name = step.get(0);
      require(script.lastIndexOf("\n" + name + "() {", start) >= 0, "no such function", name);
      List<String> words = step.subList(1, step.size());
      if (name.startsWith("copy_")) {
        output.append(copies.step(name, words, locked));
        locked &= !name.equals("copy_begin");
      } else {
        require(
            locked || READING.contains(name) || step.contains("show"),
            "a change without the lock",
            name);
        locked |= name.equals("lock");
        output.append(step(name, words));
      }
      copies.requireStillSources();
      afterStep.accept(step);
    }
    return output.toString();
  }

  private String step(String name, List<String> words) {
    if (name.startsWith("tgt")) {
      return tgtd.step(name, words);
    }
    switch (name) {
      case "survey" -> {
        return survey(words.get(0), words.get(1));
      }
      case "space" -> {
        return space(words.get(0));
      }
      case "first_bytes" -> {
        int count = Integer.parseInt(words.get(1));
        byte[] bytes = Arrays.copyOf(need(words.get(0), count).firstBytes, count);
        return HexFormat.of().withPrefix(" ").formatHex(bytes).replaceAll(".{48}", "$0\n");
      }
      case "volumes" -> {
        String pool = words.get(0);
        marked(pool);
        return Stream.concat(images.keySet().stream(), files.keySet().stream())
            .filter(
                file ->
                    file.matches(
                        Pattern.quote(pool + "/" + words.get(1)) + ".*\\.(img|copy|record)"))
            .map(file -> file.substring(pool.length() + 1, file.lastIndexOf('.')))
            .distinct()
            .map(id -> id + (isWhole(pool + "/" + id) ? "\n" : " damaged\n"))
            .collect(Collectors.joining());
      }
      case "lock" -> marked(words.get(0));
      case "name_pool" -> files.replace(words.get(0) + MARKER, "", words.get(1));
      case "expect" ->
          Exit.unless(files.getOrDefault(words.get(0), "").equals(words.get(1)), 75, "");
      case "need" -> need(words.get(0), Long.parseLong(words.get(1)));
      case "need_blank" -> {
        Image image = images.get(words.get(0));
        Exit.unless(image == null || image.content.data.fileSystemBytes() == 0, 65, "");
      }
      case "need_own" ->
          Exit.unless(
              files.getOrDefault(words.get(0), words.get(1)).contains(words.get(1)), 79, "");
      case "grow" -> {
        Image image = images.computeIfAbsent(words.get(0), file -> new Image());
        image.sizeBytes = Math.max(image.sizeBytes, Long.parseLong(words.get(1)));
      }
      case "save" -> files.put(words.get(0), words.get(1));
      case "save_unit" ->
          files.putAll(Map.of(words.get(0), words.get(1), words.get(2), words.get(0)));
      case "drop_unit" -> {
        words.forEach(this::discard);
        activeUnits.remove(words.get(0));
      }
      case "drop_ins" -> {
        String text = enabledUnits().isEmpty() ? null : words.get(1);
        words
            .subList(2, words.size())
            .forEach(service -> files.compute(dropIn(words.get(0), service), (file, old) -> text));
      }
      case "discard", "destroy" -> words.forEach(this::discard);
      default -> lio.step(name, words);
    }
    return "";
  }

  private String survey(String pool, String id) {
    marked(pool);
    Image image = images.get(pool + "/" + id + ".img");
    String record = files.get(pool + "/" + id + ".record");
    return "pool %s\nfree %d 4096\n".formatted(text(pool + MARKER), freeBytes / 4096)
        + (image == null
            ? ""
            : "disk %d %d 512\n".formatted(image.sizeBytes, Copies.sectors(image)))
        + (files.containsKey(pool + "/" + id + ".copy") ? "copying\n" : "")
        + (record == null ? "" : "record\n" + record + "\n");
  }

  private String space(String pool) {
    marked(pool);
    StringBuilder output =
        new StringBuilder(
            "pool %s\nblocks %d %d 4096\n"
                .formatted(
                    text(pool + MARKER), Math.max(POOL_BYTES, freeBytes) / 4096, freeBytes / 4096));
    Map<String, Long> sizes = new TreeMap<>(sizesOf(".*\\.img"));
    sizes.putAll(copies.promisedSizes());
    sizes.forEach(
        (file, size) -> {
          if (file.startsWith(pool + "/")) {
            output.append(size + " " + file.substring(pool.length() + 1) + "\n");
          }
        });
    return output.toString();
  }

  private void discard(String file) {
    require(
        exports()
            .flatMap(export -> export.luns.values().stream())
            .noneMatch(disk -> disk.file().equals(file)),
        "the file is still exported",
        file);
    require(!copies.isReading(file), "a copy is still reading the file", file);
    files.remove(file);
    images.remove(file);
  }

  boolean isMarked(String pool) {
    return poolMounted && files.containsKey(pool + MARKER);
  }

  void marked(String pool) {
    Exit.unless(isMarked(pool), 69, "");
  }

  private String text(String file) {
    return Objects.requireNonNull(files.get(file), file);
  }

  /** Splits lines into words as a shell does, and refuses all that a shell would interpret. */
  private static List<List<String>> split(String text) {
    List<List<String>> steps = new ArrayList<>();
    List<String> words = new ArrayList<>();
    StringBuilder word = new StringBuilder();
    int at = 0;
    while (at < text.length()) {
      char next = text.charAt(at++);
      if (next == '\'') {
        int end = text.indexOf('\'', at);
        word.append(text, at, end);
        at = end + 1;
      } else if (next == '\\') {
        word.append(text.charAt(at++));
      } else if (next == ' ' || next == '\n') {
        words.add(word.toString());
        word.setLength(0);
        if (next == '\n') {
          steps.add(List.copyOf(words));
          words.clear();
        }
      } else {
        require(
            words.isEmpty() && (next == '_' || Character.isLetter(next)), "unquoted text", next);
        word.append(next);
      }
    }
    return steps;
  }
}
