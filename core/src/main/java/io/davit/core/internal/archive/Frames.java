package io.davit.core.internal.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.claims.InputException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One end of the link to a volume that is mounted elsewhere. A frame is a type, a length and that
 * many bytes. Only a frame ends the work, so a link that breaks at any byte is an error.
 */
final class Frames {
  static final int LONGEST = 4 << 20;

  private static final int HEADER = 5;
  private static final String SEPARATOR = "\0";

  /** The codes are the format, so a change needs a new {@link RemoteTask#FORMAT}. */
  enum FrameType {
    /** Part of the stream, or the answer to WANT or BEGIN. With no bytes, an import's end. */
    DATA('d'),
    /** Asks for the next part of an import. */
    WANT('w'),
    /** Asks for leave to write. */
    BEGIN('b'),
    NOTICE('n'),
    /** Shows that the volume's end is alive. */
    BEAT('.'),
    DONE('o'),
    /** The same, from an export that saw files change. */
    DONE_UNSTEADY('u'),
    FAILED('f');

    private final byte code;

    FrameType(char code) {
      this.code = (byte) code;
    }
  }

  private final InputStream in;
  private final OutputStream out;

  /** What was received. */
  static final class Frame {
    final FrameType type;
    final byte[] bytes;

    private Frame(FrameType type, byte[] bytes) {
      this.type = type;
      this.bytes = bytes;
    }

    String text() {
      return new String(bytes, UTF_8);
    }

    StorageException error() {
      String[] parts = text().split(SEPARATOR, 4);
      ErrorKind kind = ErrorKind.valueOf(parts[0]);
      if (Boolean.parseBoolean(parts[1])) {
        return new InputException(kind, parts[2]);
      }
      StorageException error = new StorageException(kind, parts[2]);
      return parts[3].isEmpty() ? error : error.withDetail(parts[3]);
    }
  }

  Frames(InputStream in, OutputStream out) {
    this.in = in;
    this.out = out;
  }

  void send(FrameType type) throws IOException {
    send(type, "");
  }

  void send(FrameType type, String text) throws IOException {
    byte[] bytes = text.getBytes(UTF_8);
    send(type, bytes, 0, bytes.length);
  }

  void send(StorageException error) throws IOException {
    send(
        FrameType.FAILED,
        String.join(
            SEPARATOR,
            error.kind().name(),
            String.valueOf(error instanceof InputException),
            error.getMessage(),
            error.detail().orElse("")));
  }

  synchronized void send(FrameType type, byte[] bytes, int offset, int length) throws IOException {
    ByteBuffer frame = ByteBuffer.allocate(HEADER + length);
    out.write(frame.put(type.code).putInt(length).put(bytes, offset, length).array());
    out.flush();
  }

  Frame next() throws IOException {
    ByteBuffer header = ByteBuffer.wrap(read(HEADER));
    byte code = header.get();
    Optional<FrameType> type =
        Stream.of(FrameType.values()).filter(one -> one.code == code).findFirst();
    int length = header.getInt();
    if (type.isEmpty() || length < 0 || length > LONGEST) {
      throw new IOException("the link has sent " + Arrays.toString(header.array()) + ", no frame");
    }
    return new Frame(type.get(), read(length));
  }

  private byte[] read(int length) throws IOException {
    byte[] bytes = new byte[length];
    if (in.readNBytes(bytes, 0, length) < length) {
      throw new IOException("the link to the volume has ended too early");
    }
    return bytes;
  }
}
