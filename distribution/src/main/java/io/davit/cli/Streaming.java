package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.core.claims.InputException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the bytes of an export or import, and lets it clear up after a signal. Its streams rest on
 * channels, since an interrupt ends no other wait for a pipe.
 */
final class Streaming implements AutoCloseable {
  private static final Duration CLEAR_UP_LIMIT = Duration.ofMinutes(1);

  private final AtomicLong bytes = new AtomicLong();
  private final Interruption signal = new Interruption(CLEAR_UP_LIMIT, () -> {}, () -> {});

  static void refuseTerminal(int descriptor, String message) {
    if (Progress.isTerminal(descriptor)) {
      throw new InputException(ErrorKind.INVALID, message);
    }
  }

  /** Returns how much has passed, for people. */
  String amount() {
    long count = bytes.get();
    return count < Sizes.MIB ? count + " bytes" : count / Sizes.MIB + " MiB";
  }

  InputStream from(ReadableByteChannel channel) {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
      }

      @Override
      public int read(byte[] buffer, int offset, int length) throws IOException {
        int count = channel.read(ByteBuffer.wrap(buffer, offset, length));
        bytes.addAndGet(Math.max(0, count));
        return count;
      }
    };
  }

  OutputStream to(WritableByteChannel channel) {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] buffer, int offset, int length) throws IOException {
        ByteBuffer rest = ByteBuffer.wrap(buffer, offset, length);
        while (rest.hasRemaining()) {
          bytes.addAndGet(channel.write(rest));
        }
      }
    };
  }

  @Override
  public void close() {
    signal.close();
  }
}
