package io.davit.core.internal.archive;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.OptionalLong;

/**
 * A raw volume's bytes. Zeros are never written over zeros, so a thin volume stays thin.
 *
 * @param streamBytes the length of the stream to read, if it is not the device's. Such a stream has
 *     no end mark, so only its length tells that it is whole.
 */
public record DeviceBytes(Path device, OptionalLong streamBytes) implements VolumeContent {
  private static final int CHUNK = 1 << 16;

  /** Hears a part of the device, and returns whether to go on. */
  private interface Visitor {
    boolean visit(long position, byte[] bytes, int length) throws IOException;
  }

  @Override
  public boolean writeTo(OutputStream out) throws IOException {
    try (FileChannel channel = FileChannel.open(device)) {
      visit(
          channel,
          (position, bytes, length) -> {
            out.write(bytes, 0, length);
            return true;
          });
    }
    out.flush();
    return true;
  }

  @Override
  public void requireKind(StreamStart start) {
    // A device may hold anything, so whoever gives the length is believed.
    if (streamBytes.isEmpty()) {
      start.refuseCompressed();
      if (start.isTar()) {
        throw ErrorKind.INVALID.error(
            "the stream is a tar archive, which needs a claim with volumeMode Filesystem");
      }
    }
  }

  @Override
  public boolean isEmpty() throws IOException {
    try (FileChannel channel = FileChannel.open(device)) {
      return visit(channel, (position, bytes, length) -> TarHeader.isZero(bytes, length));
    }
  }

  @Override
  public void erase() throws IOException {
    byte[] zeros = new byte[CHUNK];
    try (FileChannel channel = openForWriting()) {
      visit(
          channel,
          (position, bytes, length) -> {
            if (!TarHeader.isZero(bytes, length)) {
              write(channel, position, zeros, length);
            }
            return true;
          });
      channel.force(true);
    }
  }

  @Override
  public void readFrom(InputStream in) throws IOException {
    try (FileChannel channel = openForWriting()) {
      long capacity = channel.size();
      long expected = streamBytes.orElse(capacity);
      // The start holds the signatures. It is written last, so that no program takes a part for
      // the whole.
      byte[] start = in.readNBytes((int) Sizes.MIB);
      long position = start.length;
      requireWithin(position, expected, capacity);
      byte[] bytes = new byte[CHUNK];
      for (int length; (length = in.readNBytes(bytes, 0, CHUNK)) > 0; position += length) {
        requireWithin(position + length, expected, capacity);
        if (!TarHeader.isZero(bytes, length)) {
          write(channel, position, bytes, length);
        }
      }
      if (position < expected) {
        throw ErrorKind.INVALID.error(
            "the stream ended after %d of %d bytes, so it is cut short%s",
            position,
            expected,
            streamBytes.isEmpty()
                ? "; if it comes from a smaller volume, give that size with --raw-size"
                : "");
      }
      channel.force(true);
      write(channel, 0, start, start.length);
      channel.force(true);
    }
  }

  private static void requireWithin(long length, long expected, long capacity) {
    if (Math.max(length, expected) > capacity) {
      throw ErrorKind.NO_ROOM.error(
          "the stream does not fit into the volume's %s: expand it", Sizes.format(capacity));
    }
    if (length > expected) {
      throw ErrorKind.INVALID.error(
          "the stream is longer than the %d bytes given for it", expected);
    }
  }

  private FileChannel openForWriting() throws IOException {
    return FileChannel.open(device, StandardOpenOption.READ, StandardOpenOption.WRITE);
  }

  private static boolean visit(FileChannel channel, Visitor visitor) throws IOException {
    ByteBuffer buffer = ByteBuffer.allocate(CHUNK);
    long position = 0;
    for (int length; (length = channel.read(buffer.clear(), position)) >= 0; position += length) {
      if (!visitor.visit(position, buffer.array(), length)) {
        return false;
      }
    }
    return true;
  }

  private static void write(FileChannel channel, long position, byte[] bytes, int length)
      throws IOException {
    ByteBuffer buffer = ByteBuffer.wrap(bytes, 0, length);
    while (buffer.hasRemaining()) {
      channel.write(buffer, position + buffer.position());
    }
  }
}
