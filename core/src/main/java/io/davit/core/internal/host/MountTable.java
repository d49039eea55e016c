package io.davit.core.internal.host;

import io.davit.api.ErrorKind;
import io.davit.api.host.MountEntry;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the kernel's {@code mountinfo} format. */
public final class MountTable {
  private static final Pattern ESCAPE = Pattern.compile("\\\\([0-3][0-7]{2})");
  private static final String REMOVED = "//deleted";
  private static final int FIXED_FIELDS = 6;

  /** One mount; {@code removed} if it is a bind of something that has been deleted since. */
  public record Line(
      Path target,
      String source,
      String type,
      String deviceNumber,
      String root,
      List<String> options,
      boolean removed)
      implements MountEntry {
    public Line(
        Path target,
        String source,
        String type,
        String deviceNumber,
        String root,
        List<String> options) {
      this(target, source, type, deviceNumber, root, options, false);
    }
  }

  private MountTable() {}

  /** Returns the kernel's table, for a reader that has no runtime. */
  public static List<MountEntry> current() {
    return new KernelTable().read();
  }

  public static List<MountEntry> parse(String text) {
    return Arrays.stream(text.split("\n"))
        .filter(line -> !line.isEmpty())
        .map(MountTable::parseLine)
        .toList();
  }

  /** Returns the topmost mount at a path. */
  public static Optional<MountEntry> at(List<MountEntry> table, Path path) {
    for (int i = table.size() - 1; i >= 0; i--) {
      if (isAt(table.get(i), path)) {
        return Optional.of(table.get(i));
      }
    }
    return Optional.empty();
  }

  /** A node's mount points are long and much alike, and a path keeps its hash code. */
  public static boolean isAt(MountEntry entry, Path path) {
    return entry.target().hashCode() == path.hashCode() && entry.target().equals(path);
  }

  /** Returns whether a mount is a bind of something that has been deleted since. */
  public static boolean isRemoved(MountEntry entry) {
    return entry instanceof Line line && line.removed();
  }

  static MountEntry parseLine(String line) {
    List<String> fields = List.of(line.split(" ", -1));
    int dash = fields.indexOf("-");
    if (dash < FIXED_FIELDS || fields.size() < dash + 4) {
      throw ErrorKind.FAILED.error("the mount table has a line that cannot be read: %s", line);
    }
    String options = fields.get(5) + "," + fields.get(dash + 3);
    String root = unescape(fields.get(3));
    boolean removed = root.endsWith(REMOVED);
    return new Line(
        path(unescape(fields.get(4))),
        unescape(fields.get(dash + 2)),
        fields.get(dash + 1),
        fields.get(2),
        removed ? root.substring(0, root.length() - REMOVED.length()) : root,
        List.of(options.split(",")),
        removed);
  }

  // Someone else's mount with a name that this JVM cannot encode must not hide the others.
  private static Path path(String text) {
    try {
      return Path.of(text);
    } catch (InvalidPathException e) {
      return Path.of(text.replaceAll("[^ -~]", "?"));
    }
  }

  private static String unescape(String field) {
    if (field.indexOf('\\') < 0) {
      return field;
    }
    return ESCAPE
        .matcher(field)
        .replaceAll(
            match ->
                Matcher.quoteReplacement(Character.toString(Integer.parseInt(match.group(1), 8))));
  }
}
