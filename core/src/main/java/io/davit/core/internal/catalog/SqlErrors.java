package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.nio.file.Path;
import java.sql.SQLException;
import org.sqlite.SQLiteErrorCode;

/** Turns SQLite's errors into ones that say what to do. */
final class SqlErrors {
  static final String RESTORE = "restore it from a backup, as \"Restore\" in docs/catalog.md shows";

  private SqlErrors() {}

  static StorageException translate(SQLException e, Path file) {
    StorageException error =
        switch (code(e)) {
          case SQLITE_FULL -> full(file);
          case SQLITE_IOERR ->
              ErrorKind.FAILED.error(
                  "the catalog %s cannot be read or written; is its disk full or failing? %s",
                  file, e.getMessage());
          case SQLITE_BUSY, SQLITE_LOCKED ->
              ErrorKind.BUSY.error(
                  "another program has kept the catalog %s locked for %d s",
                  file, Database.PATIENCE.toSeconds());
          case SQLITE_CORRUPT, SQLITE_NOTADB ->
              ErrorKind.FAILED.error("the catalog %s is damaged; %s", file, RESTORE);
          case SQLITE_CANTOPEN, SQLITE_READONLY, SQLITE_PERM -> denied(file);
          default -> ErrorKind.FAILED.error("the catalog %s failed: %s", file, e.getMessage());
        };
    return error.withCause(e);
  }

  /** Like {@link #translate}, for a disk that is known to be full. */
  static StorageException translateWhenFull(SQLException e, Path file) {
    return switch (code(e)) {
      case SQLITE_BUSY, SQLITE_LOCKED, SQLITE_CORRUPT, SQLITE_NOTADB -> translate(e, file);
      default -> full(file).withCause(e);
    };
  }

  /** SQLite reports a full disk in three ways, depending on the file that it could not write. */
  static boolean mayBeFullDisk(SQLException e) {
    return switch (code(e)) {
      case SQLITE_FULL, SQLITE_IOERR, SQLITE_CANTOPEN -> true;
      default -> false;
    };
  }

  static boolean mayBeFullDisk(StorageException e) {
    return e.getCause() instanceof SQLException cause
        ? mayBeFullDisk(cause)
        : e.kind() == ErrorKind.NO_ROOM;
  }

  static boolean isBusy(SQLException e) {
    return code(e) == SQLiteErrorCode.SQLITE_BUSY;
  }

  static StorageException denied(Path file) {
    return ErrorKind.DENIED.error(
        "the catalog %s cannot be opened for writing; run as its owner, or choose another home",
        file);
  }

  private static StorageException full(Path file) {
    return ErrorKind.NO_ROOM.error(
        "the disk under the catalog %s is full; make room and run the command again", file);
  }

  private static SQLiteErrorCode code(SQLException e) {
    return SQLiteErrorCode.getErrorCode(e.getErrorCode() & 0xFF);
  }
}
