package io.davit.plugins.iscsi.lun;

import io.davit.api.ErrorKind;
import java.util.regex.Pattern;

/** The names of targets and initiators. */
public final class IscsiName {
  public static final int MAX_LENGTH = 223;

  /** Wider than the standard, for names that arrays use, yet safe in a path or a settings file. */
  private static final Pattern FORM =
      Pattern.compile(
          "iqn\\.\\d{4}-\\d{2}\\.[a-z0-9][-.a-z0-9]*(:[-.:_@+=a-z0-9]+)?"
              + "|eui\\.[0-9a-f]{16}|naa\\.([0-9a-f]{16}|[0-9a-f]{32})",
          Pattern.CASE_INSENSITIVE);

  private IscsiName() {}

  public static boolean isValid(String text) {
    return text.length() <= MAX_LENGTH && FORM.matcher(text).matches();
  }

  public static String parse(String text) {
    if (!isValid(text)) {
      throw ErrorKind.INVALID.error(
          "\"%.80s\" is not an iSCSI name: write it like iqn.2026-01.org.example:disk, or as eui."
              + " or naa. with hex digits",
          text);
    }
    return text;
  }
}
