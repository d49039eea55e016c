package io.davit.core.internal.manifests;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;

/** Turns a file's bytes into text. */
final class Text {
  private Text() {}

  /** Decodes UTF-8, or the UTF-16 that PowerShell writes, and drops byte order marks. */
  static String decode(byte[] bytes, String file) {
    Charset charset = charsetOf(bytes);
    CharBuffer chars = CharBuffer.allocate(bytes.length);
    boolean broken = charset.newDecoder().decode(ByteBuffer.wrap(bytes), chars, true).isError();
    String text = chars.flip().toString();
    if (broken) {
      throw ErrorKind.INVALID.error(
          "%s:%d: this is not %s text; save the file as UTF-8",
          file, lineAt(text, text.length()), charset);
    }
    // Files that were joined with cat have a mark at the start of each part.
    return text.indexOf('\uFEFF') < 0 ? text : text.replaceAll("(?m)^\uFEFF+", "");
  }

  static long lineAt(String text, int offset) {
    return 1 + text.chars().limit(offset).filter(c -> c == '\n').count();
  }

  private static Charset charsetOf(byte[] bytes) {
    if (bytes.length < 2) {
      return UTF_8;
    }
    if ((bytes[0] == (byte) 0xFF && bytes[1] == (byte) 0xFE) || (bytes[0] != 0 && bytes[1] == 0)) {
      return StandardCharsets.UTF_16LE;
    }
    if ((bytes[0] == (byte) 0xFE && bytes[1] == (byte) 0xFF) || (bytes[0] == 0 && bytes[1] != 0)) {
      return StandardCharsets.UTF_16BE;
    }
    return UTF_8;
  }
}
