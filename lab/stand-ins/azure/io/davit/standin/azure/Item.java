package io.davit.standin.azure;

import static java.time.ZoneOffset.UTC;

import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Map;

/**
 * A file or a directory.
 *
 * @param content a file's bytes, one to a character
 * @param permission its security descriptor, in SDDL
 */
public record Item(
    boolean directory,
    String content,
    String contentType,
    String attributes,
    Times times,
    String permission,
    Map<String, String> metadata) {
  /** What an item gets when no request says otherwise. */
  static final String INHERITED = "O:SYG:SYD:(A;OICI;FA;;;BA)";

  static final String BINARY = "application/octet-stream";

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSSS'Z'").withZone(UTC);

  /** The times that SMB keeps. */
  public record Times(Instant created, Instant written, Instant changed) {
    static Times now() {
      Instant now = Instant.parse(format(Instant.now()));
      return new Times(now, now, now);
    }
  }

  public static Item newDirectory() {
    return new Item(true, "", "", "Directory", Times.now(), INHERITED, Map.of());
  }

  public static Item newFile(String content) {
    return new Item(false, content, BINARY, "Archive", Times.now(), INHERITED, Map.of());
  }

  /** Writes a time as Azure does, with seven decimals. */
  static String format(Instant time) {
    return TIME.format(time);
  }

  public Item with(String newAttributes, Times newTimes, String newPermission) {
    return new Item(
        directory, content, contentType, newAttributes, newTimes, newPermission, metadata);
  }

  public Item withMetadata(Map<String, String> values) {
    return new Item(
        directory, content, contentType, attributes, times, permission, Map.copyOf(values));
  }

  public Item withContent(String bytes, String type) {
    return new Item(directory, bytes, type, attributes, times, permission, metadata);
  }

  Item writtenNow() {
    Instant now = Times.now().written();
    return with(attributes, new Times(times.created(), now, now), permission);
  }
}
