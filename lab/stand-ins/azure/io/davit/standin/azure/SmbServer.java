package io.davit.standin.azure;

import java.nio.file.Path;
import java.util.Optional;

/** Where the stand-in's shares hold their files. By default they hold none. */
public interface SmbServer {
  default void putAccount(String account, String key) {}

  /** Creates a share, or changes its size. */
  default void putShare(String account, String share, int quotaGib) {}

  /** Returns where a share that has been put holds its files, for snapshots and copies. */
  default Optional<Path> folder(String account, String share) {
    return Optional.empty();
  }

  default void removeShare(String account, String share) {}
}
