package io.davit.core.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.support.PrivateFiles;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Asks the kernel for its mount table each time, and parses only the lines that are new. */
final class KernelTable {
  private static final Path FILE = Path.of("/proc/self/mountinfo");
  private static final Pattern RELEASE = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})");
  private static final int MAX_READS = 200;
  private static final int BUFFER_BYTES = 8192;

  /** How many neighbours may have gone between two readings before the rest is parsed again. */
  private static final int LOOK_AHEAD = 64;

  /** A line with its line feed. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Parsed(byte[] line, MountEntry entry) {
    boolean isAt(byte[] text, int start, int limit) {
      int end = start + line.length;
      return end <= limit && Arrays.equals(line, 0, line.length, text, start, end);
    }
  }

  /** A table, and the file that it came from, which is still open at its end. */
  record Reading(List<MountEntry> table, InputStream rest) implements AutoCloseable {
    /**
     * Reads on. From Linux 6.8 that gives the mounts that were made since, without the cost of the
     * others. An older kernel gives nothing.
     */
    List<MountEntry> added() {
      return MountTable.parse(new String(readAll(rest), UTF_8));
    }

    @Override
    public void close() {
      try {
        rest.close();
      } catch (IOException e) {
        throw PrivateFiles.failure("close", FILE, e);
      }
    }
  }

  private final Supplier<InputStream> file;
  private final boolean maySkipLines;
  private volatile List<Parsed> last = List.of();

  KernelTable() {
    this(KernelTable::openFile, System.getProperty("os.version"));
  }

  KernelTable(Supplier<InputStream> file, String kernelRelease) {
    this.file = file;
    maySkipLines = !isAtLeast(kernelRelease, 5, 8);
  }

  List<MountEntry> read() {
    try (Reading reading = open()) {
      return reading.table();
    }
  }

  Reading open() {
    if (maySkipLines) {
      return new Reading(
          parse(new ByteArrayInputStream(readUntilTwoAgree())), InputStream.nullInputStream());
    }
    InputStream in = file.get();
    try {
      return new Reading(parse(in), in);
    } catch (RuntimeException e) {
      new Reading(List.of(), in).close();
      throw e;
    }
  }

  // Before Linux 5.8, a read that overlaps an unmount can miss another mount's line. A wrong
  // "unused" lets two nodes write a disk.
  private byte[] readUntilTwoAgree() {
    byte[] text = readOnce();
    for (int reads = 1; reads < MAX_READS; reads++) {
      byte[] next = readOnce();
      if (Arrays.equals(next, text)) {
        return text;
      }
      text = next;
    }
    throw ErrorKind.BUSY.error("the mount table keeps changing");
  }

  /** Never holds the whole text, which would soon fill the agent's small heap. */
  private List<MountEntry> parse(InputStream in) {
    List<Parsed> before = last;
    List<Parsed> now = new ArrayList<>(before.size() + 1);
    byte[] text = new byte[BUFFER_BYTES];
    int limit = 0;
    int expected = 0;
    for (int more = readInto(text, 0, in); more >= 0; more = readInto(text, limit, in)) {
      limit += more;
      int start = 0;
      while (start < limit) {
        int known = find(before, expected, text, start, limit);
        Parsed line = known < 0 ? parseLine(text, start, limit) : before.get(known);
        if (line == null) {
          break;
        }
        now.add(line);
        start += line.line().length;
        expected = Math.max(expected, known + 1);
      }
      limit -= start;
      System.arraycopy(text, start, text, 0, limit);
      if (limit == text.length) {
        text = Arrays.copyOf(text, 2 * limit);
      }
    }
    if (limit > 0) {
      throw ErrorKind.FAILED.error("the mount table ends in the middle of a line");
    }
    last = now;
    return now.stream().map(Parsed::entry).toList();
  }

  private static int find(List<Parsed> lines, int from, byte[] text, int start, int limit) {
    for (int i = from; i < Math.min(from + LOOK_AHEAD, lines.size()); i++) {
      if (lines.get(i).isAt(text, start, limit)) {
        return i;
      }
    }
    return -1;
  }

  /** Returns null if the line's end has not been read yet. */
  private static @Nullable Parsed parseLine(byte[] text, int start, int limit) {
    for (int end = start; end < limit; end++) {
      if (text[end] == '\n') {
        return new Parsed(
            Arrays.copyOfRange(text, start, end + 1),
            MountTable.parseLine(new String(text, start, end - start, UTF_8)));
      }
    }
    return null;
  }

  private static int readInto(byte[] text, int from, InputStream in) {
    try {
      return in.read(text, from, text.length - from);
    } catch (IOException e) {
      throw PrivateFiles.failure("read", FILE, e);
    }
  }

  private byte[] readOnce() {
    try (InputStream in = file.get()) {
      return readAll(in);
    } catch (IOException e) {
      throw PrivateFiles.failure("close", FILE, e);
    }
  }

  private static byte[] readAll(InputStream in) {
    try {
      return in.readNBytes(Integer.MAX_VALUE);
    } catch (IOException e) {
      throw PrivateFiles.failure("read", FILE, e);
    }
  }

  private static InputStream openFile() {
    try {
      // Not a channel, which would leave each thread with a native buffer.
      return new FileInputStream(FILE.toFile());
    } catch (IOException e) {
      if (Files.notExists(FILE)) {
        // A system without the file mounts nothing through us.
        return InputStream.nullInputStream();
      }
      throw PrivateFiles.failure("read", FILE, e);
    }
  }

  private static boolean isAtLeast(String release, int major, int minor) {
    Matcher numbers = RELEASE.matcher(release);
    return numbers.lookingAt()
        && Arrays.compare(
                new int[] {Integer.parseInt(numbers.group(1)), Integer.parseInt(numbers.group(2))},
                new int[] {major, minor})
            >= 0;
  }
}
