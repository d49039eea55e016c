package io.davit.core.internal.archive;

import static io.davit.core.internal.archive.TarHeader.BLOCK;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Splits a tar stream into entries, and fails on one that is damaged or does not reach its end. */
final class TarReader {
  private static final int MAX_EXTENSION_BYTES = 8 << 20;

  /** A pax header, a long name and a long link name. */
  private static final String EXTENSIONS = "xLK";

  private final InputStream in;
  private final byte[] buffer = new byte[1 << 16];
  private long position;

  TarReader(InputStream in) {
    this.in = in;
  }

  /** Returns empty once the end mark and all the padding after it have been read. */
  Optional<TarEntry> next() throws IOException {
    List<TarEntry.Extension> extensions = new ArrayList<>();
    while (true) {
      TarHeader header = new TarHeader(read(BLOCK));
      if (TarHeader.isZero(header.bytes(), BLOCK) && extensions.isEmpty()) {
        readEnd();
        return Optional.empty();
      }
      if (!header.isValid() || extensions.size() > EXTENSIONS.length()) {
        throw ErrorKind.INVALID.error(
            "the archive is damaged at byte %d, or comes from an export that failed",
            position - BLOCK);
      }
      if (header.type() == 'g') {
        skipGlobal(content(header));
      } else if (EXTENSIONS.indexOf(header.type()) >= 0) {
        extensions.add(new TarEntry.Extension(header, content(header)));
      } else {
        return Optional.of(new TarEntry(extensions, header));
      }
    }
  }

  /** Passes on the data of the entry that {@link #next} has just returned. */
  void copyData(TarEntry entry, OutputStream out) throws IOException {
    for (boolean more = entry.header().hasMoreSparseMap(); more; ) {
      byte[] map = read(BLOCK);
      out.write(map);
      more = map[504] != 0;
    }
    for (long left = TarHeader.padded(entry.size()); left > 0; ) {
      int count = in.read(buffer, 0, (int) Math.min(left, buffer.length));
      if (count < 0) {
        throw cutShort();
      }
      out.write(buffer, 0, count);
      position += count;
      left -= count;
    }
  }

  /** A global header would change every later entry. Git's holds only a comment. */
  private static void skipGlobal(byte[] content) {
    if (!Set.of("comment").containsAll(PaxRecords.parse(content).keySet())) {
      throw ErrorKind.UNSUPPORTED.error("the archive has a global pax header with settings");
    }
  }

  private byte[] content(TarHeader header) throws IOException {
    if (header.size() > MAX_EXTENSION_BYTES) {
      throw ErrorKind.INVALID.error("the archive has a header of %d bytes", header.size());
    }
    byte[] content = read((int) header.size());
    read((int) TarHeader.padded(content.length) - content.length);
    return content;
  }

  private void readEnd() throws IOException {
    boolean blank = TarHeader.isZero(read(BLOCK), BLOCK);
    for (int count; blank && (count = in.read(buffer)) >= 0; ) {
      blank = TarHeader.isZero(buffer, count);
    }
    if (!blank) {
      throw ErrorKind.INVALID.error(
          "the stream goes on after a tar archive's end: it is several archives, or a raw volume's"
              + " bytes");
    }
  }

  private byte[] read(int length) throws IOException {
    byte[] bytes = in.readNBytes(length);
    position += bytes.length;
    if (bytes.length < length) {
      throw cutShort();
    }
    return bytes;
  }

  private StorageException cutShort() {
    return ErrorKind.INVALID.error("the archive is cut short after %d bytes", position);
  }
}
