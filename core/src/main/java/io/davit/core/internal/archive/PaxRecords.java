package io.davit.core.internal.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.davit.api.ErrorKind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The records of a pax header: {@code LENGTH KEY=VALUE} and a newline, as Latin-1 text. */
final class PaxRecords {
  static final String ACL = "SCHILY.acl.";

  private static final String KERNEL_ACL = "SCHILY.xattr.system.posix_acl_";
  private static final Pattern START = Pattern.compile("(\\d{1,8}) ([^=\\s\\x00][^=\\x00]*)=");

  private PaxRecords() {}

  static Map<String, String> parse(byte[] bytes) {
    String text = new String(bytes, ISO_8859_1);
    Map<String, String> records = new LinkedHashMap<>();
    Matcher start = START.matcher(text);
    for (int at = 0; at < text.length(); ) {
      int end =
          start.region(at, text.length()).lookingAt() ? at + Integer.parseInt(start.group(1)) : -1;
      if (end < 0 || end <= start.end() || end > text.length() || text.charAt(end - 1) != '\n') {
        throw ErrorKind.INVALID.error("the archive is damaged: a pax header cannot be read");
      }
      records.put(start.group(2), text.substring(start.end(), end - 1));
      at = end;
    }
    return records;
  }

  /**
   * Writes the records, with the kernel's form of an ACL turned into the text that {@code tar
   * --acls} reads. Before 1.35, tar's own text has names even under {@code --numeric-owner}, and
   * those mean other users on another machine.
   */
  static byte[] withNumericAcls(Map<String, String> records) {
    StringBuilder text = new StringBuilder();
    records.forEach(
        (key, value) ->
            text.append(
                key.startsWith(KERNEL_ACL)
                    ? format(ACL + key.substring(KERNEL_ACL.length()), aclText(value))
                    : format(key, value)));
    return text.toString().getBytes(ISO_8859_1);
  }

  private static String format(String key, String value) {
    String rest = " " + key + "=" + value + "\n";
    // The length counts its own digits.
    int length = rest.length();
    while (length != rest.length() + Integer.toString(length).length()) {
      length++;
    }
    return length + rest;
  }

  /** Reads linux/posix_acl_xattr.h's layout: a version, then a tag, permissions and an id each. */
  private static String aclText(String value) {
    ByteBuffer entries = ByteBuffer.wrap(value.getBytes(ISO_8859_1)).order(ByteOrder.LITTLE_ENDIAN);
    StringBuilder text = new StringBuilder();
    for (int at = 4; at + 8 <= entries.limit(); at += 8) {
      String id = Integer.toUnsignedString(entries.getInt(at + 4));
      int allowed = entries.getShort(at + 2);
      text.append(
              switch (entries.getShort(at)) {
                case 0x01 -> "user::";
                case 0x02 -> "user:" + id + ":";
                case 0x04 -> "group::";
                case 0x08 -> "group:" + id + ":";
                case 0x10 -> "mask::";
                case 0x20 -> "other::";
                default -> throw ErrorKind.FAILED.error("a file has an ACL of an unknown form");
              })
          .append((allowed & 4) == 0 ? '-' : 'r')
          .append((allowed & 2) == 0 ? '-' : 'w')
          .append((allowed & 1) == 0 ? '-' : 'x')
          .append('\n');
    }
    return text.toString();
  }
}
