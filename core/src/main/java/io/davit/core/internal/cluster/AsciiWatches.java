package io.davit.core.internal.cluster;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.util.HexFormat;
import java.util.List;

/**
 * Turns what is not ASCII in a watch's JSON into escapes. fabric8 7.9 decodes an HTTP watch buffer
 * by buffer and pads each with zeros, so any such character would break the watch or the object.
 */
final class AsciiWatches implements Interceptor {
  @Override
  public AsyncBody.Consumer<List<ByteBuffer>> consumer(
      AsyncBody.Consumer<List<ByteBuffer>> next, HttpRequest request) {
    if (!Exchange.isWatch(request)) {
      return next;
    }
    Escaper escaper = new Escaper();
    return (buffers, body) -> next.consume(buffers.stream().map(escaper::escape).toList(), body);
  }

  /** Follows one stream, in which a character may be split between two buffers. */
  static final class Escaper {
    private final CharsetDecoder decoder =
        UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE);
    private ByteBuffer unfinished = ByteBuffer.allocate(0);

    ByteBuffer escape(ByteBuffer more) {
      ByteBuffer bytes = ByteBuffer.allocate(unfinished.remaining() + more.remaining());
      bytes.put(unfinished).put(more).flip();
      CharBuffer text = CharBuffer.allocate(bytes.remaining());
      decoder.decode(bytes, text, false);
      unfinished = bytes;
      StringBuilder escaped = new StringBuilder(text.flip().remaining());
      while (text.hasRemaining()) {
        char next = text.get();
        if (next < 0x80) {
          escaped.append(next);
        } else {
          escaped.append("\\u").append(HexFormat.of().toHexDigits(next));
        }
      }
      return ByteBuffer.wrap(escaped.toString().getBytes(US_ASCII));
    }
  }
}
