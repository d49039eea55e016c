package io.davit.api;

import io.davit.api.internal.Spelling;
import java.util.List;
import java.util.Locale;

/**
 * What a Linux file system keeps besides its files' bytes, and some other kind of volume may not.
 */
public enum FileFeature {
  /** Each file's own user and group. */
  OWNERS,
  /** Each file's own permission bits. */
  MODES,
  /** Modification times, to the second. */
  TIMES,
  HARD_LINKS,
  SYMBOLIC_LINKS,
  /** Pipes, sockets and device nodes. */
  SPECIAL_FILES,
  /** POSIX access control lists. */
  ACLS,
  /** Extended attributes of the user's namespace, and file capabilities. */
  XATTRS,
  /** Ranges of a file that were never written, and take no room. */
  HOLES,
  /** Any name: one that is not text, has a character such as {@code :}, or differs only in case. */
  NAMES;

  /** Reads the spelling of {@link #toString}. */
  public static FileFeature parse(String text) {
    return Spelling.choose("file feature", text, List.of(values()));
  }

  /** Returns the command line's spelling, such as {@code hard-links}. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
