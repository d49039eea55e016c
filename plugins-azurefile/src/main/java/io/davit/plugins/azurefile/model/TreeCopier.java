package io.davit.plugins.azurefile.model;

import java.util.List;
import java.util.OptionalLong;

/**
 * The steps by which one tree is copied to another. Each can be repeated, and several threads may
 * take steps at once. Paths start at the trees' roots.
 */
public interface TreeCopier {
  /** A file or directory of the source. */
  record Entry(String name, boolean directory, long bytes) {}

  /** A part of a directory. The marker of the next is empty after the last. */
  record Page(List<Entry> entries, String next) {}

  /** How Azure's copy of a file stands. */
  sealed interface Status {}

  /** The file is whole. */
  record Copied() implements Status {}

  /** Azure is at work on it. */
  record Pending(long doneBytes) implements Status {}

  /** It has failed or was aborted. The reason is in Azure's words. */
  record Broken(String reason) implements Status {}

  /** Lists the source from a marker, or with an empty one from the start. */
  Page list(String directory, String marker);

  void createDirectory(String path);

  /** Gives a directory the source's metadata, attributes, permission and times. */
  void finishDirectory(String path);

  /** Returns false if the file's address is too long for Azure to copy from. */
  boolean canStart(String path);

  /** Has Azure copy a file, with all its properties. */
  Status start(String path, long bytes);

  Status poll(String path);

  /**
   * Copies one range of a file through this process. Returns where the next begins, or nothing once
   * the file is whole and has its properties.
   */
  OptionalLong relay(String path, long offset);
}
