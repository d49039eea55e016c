package io.davit.core.internal.archive;

import io.davit.api.ErrorKind;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.HexFormat;
import java.util.Map;

/** The first bytes of a stream, which tell its kind before anything is written. */
public final class StreamStart {
  /** As much as GNU tar writes for an archive with no entry. */
  private static final int LENGTH = 10_240;

  private static final Map<String, String> COMPRESSORS =
      Map.of("1f8b08", "gzip", "28b52ffd", "zstd", "fd377a585a00", "xz", "425a68", "bzip2");

  private final byte[] bytes;
  private final PushbackInputStream whole;

  public StreamStart(InputStream in) throws IOException {
    // One byte more tells an empty archive from a device that begins with zeros.
    bytes = in.readNBytes(LENGTH + 1);
    if (bytes.length == 0) {
      throw ErrorKind.INVALID.error(
          "the stream is empty: whatever should have written it has failed");
    }
    whole = new PushbackInputStream(in, bytes.length);
    whole.unread(bytes);
  }

  /** Returns the stream from its beginning. */
  public InputStream whole() {
    return whole;
  }

  boolean isTar() {
    return TarHeader.begins(bytes)
        || (bytes.length <= LENGTH && TarHeader.isZero(bytes, bytes.length));
  }

  void refuseCompressed() {
    String start = HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, 6));
    COMPRESSORS.forEach(
        (magic, program) -> {
          if (start.startsWith(magic)) {
            throw ErrorKind.INVALID.error(
                "the stream is compressed: pipe it through %s -dc", program);
          }
        });
  }
}
