package io.davit.core.internal.loading;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.stream.Stream;

/** A file with one name a line and comments after {@code #}, as people and build tools write it. */
final class NameList {
  private NameList() {}

  static Stream<String> parse(byte[] content) {
    return text(content)
        .lines()
        .map(line -> line.replaceFirst("#.*", "").strip())
        .filter(name -> !name.isEmpty());
  }

  /** Decodes a text file, heeding the byte order mark that Windows tools put first. */
  static String text(byte[] content) {
    boolean wide = content.length > 1 && (content[0] & 0xfe) == 0xfe;
    return new String(content, wide ? UTF_16 : UTF_8).replace("\uFEFF", "");
  }
}
