package io.davit.standin.azure;

/** Where the stand-in's shares hold their files. By default they hold none. */
public interface SmbServer {
  default void putAccount(String account, String key) {}

  /** Creates a share, or changes its size. */
  default void putShare(String account, String share, int quotaGib) {}

  default void removeShare(String account, String share) {}
}
