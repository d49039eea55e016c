package io.davit.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;

/** Derives back-end names from any text, the same way on every try. */
public final class Names {
  private static final int DIGEST_LENGTH = 12;
  private static final Pattern UNSAFE = Pattern.compile("[^a-z0-9]+");

  private Names() {}

  /** Returns the first {@code length} (at most 64) lower-case hex digits of the text's SHA-256. */
  public static String digest(String text, int length) {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
      return HexFormat.of().formatHex(hash).substring(0, length);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JDK has SHA-256", e);
    }
  }

  /**
   * Returns a name of a-z, 0-9 and single inner hyphens, of at most {@code maxLength} (14 or more).
   * Text that already is one stays as it is; other text gains a digest, so that it stays distinct.
   */
  public static String safe(String text, int maxLength) {
    String plain = trimHyphens(UNSAFE.matcher(text.toLowerCase(Locale.ROOT)).replaceAll("-"));
    if (!text.isEmpty() && plain.equals(text) && text.length() <= maxLength) {
      return text;
    }
    int room = Math.min(plain.length(), maxLength - DIGEST_LENGTH - 1);
    return trimHyphens(trimHyphens(plain.substring(0, room)) + "-" + digest(text, DIGEST_LENGTH));
  }

  private static String trimHyphens(String text) {
    String rest = text.startsWith("-") ? text.substring(1) : text;
    return rest.endsWith("-") ? rest.substring(0, rest.length() - 1) : rest;
  }
}
