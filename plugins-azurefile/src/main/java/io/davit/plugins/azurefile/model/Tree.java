package io.davit.plugins.azurefile.model;

import java.util.Optional;

/**
 * The files of a share or of its snapshot.
 *
 * @param folder the one that counts as the root; empty for the share's own
 */
public record Tree(
    FileAccess access, String share, Optional<SnapshotTime> snapshot, String folder) {

  /** Joins two paths, of which either may be empty. */
  public static String join(String directory, String name) {
    return directory.isEmpty() || name.isEmpty() ? directory + name : directory + "/" + name;
  }

  /** Returns a path as a message can show it. */
  public static String shown(String path) {
    String end = path.length() > 120 ? "..." + path.substring(path.length() - 120) : path;
    return "/" + end.replaceAll("\\p{Cc}", "?");
  }
}
