package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.Resources;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/**
 * Brings a catalog to the current schema. A new catalog takes the same steps as an old one.
 *
 * <p>The backup and all steps happen under SQLite's write lock, in one transaction. So of several
 * processes one migrates while the others wait, the backup lacks no write, and a kill leaves either
 * the old schema or the new one with its backup.
 *
 * <p>An older release checks the version only when it opens the file. A step must therefore keep
 * working the statements of a process that has it open already.
 */
final class SchemaMigrations {
  /** Step N leads to version N. Never edit one that has been released: add another. */
  private static final List<String> STEPS = List.of("schema-1.sql", "schema-2.sql");

  static final int CURRENT = STEPS.size();

  /** "DAVT", which marks the file as ours. */
  private static final int APPLICATION_ID = 0x44415654;

  /** Opens another connection to the catalog. */
  interface Opener {
    Connection open() throws SQLException;
  }

  private SchemaMigrations() {}

  /** Returns 0 for an empty database, and refuses one that this release must not touch. */
  static int versionOf(Statement statement, Path file) throws SQLException {
    try (ResultSet row =
        statement.executeQuery(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version")) {
      row.next();
      int version = row.getInt(2);
      if (row.getInt(3) == 0) {
        return 0;
      }
      if (row.getInt(1) != APPLICATION_ID || version < 1) {
        throw ErrorKind.FAILED.error(
            "%s is a database, but not a Davit catalog; %s", file, SqlErrors.RESTORE);
      }
      if (version > CURRENT) {
        throw ErrorKind.FAILED.error(
            "the catalog %s has schema version %d, and this Davit reads up to version %d; upgrade Davit, or follow \"Rolling back\" in docs/catalog.md",
            file, version, CURRENT);
      }
      return version;
    }
  }

  /** After a failure the caller closes the connection, which rolls back. */
  static void migrate(Statement statement, Path file, Opener opener) throws SQLException {
    statement.execute("BEGIN IMMEDIATE");
    int version = versionOf(statement, file);
    if (version < CURRENT) {
      if (version > 0) {
        backUp(backupOf(file, version), opener);
      }
      for (String step : STEPS.subList(version, CURRENT)) {
        statement.executeUpdate(Resources.text(SchemaMigrations.class, step));
      }
      statement.execute("PRAGMA application_id = " + APPLICATION_ID);
      statement.execute("PRAGMA user_version = " + CURRENT);
    }
    statement.execute("COMMIT");
  }

  static Path backupOf(Path file, int version) {
    return file.resolveSibling("catalog-schema-" + version + ".db");
  }

  /** Takes a second connection, since VACUUM cannot run inside a transaction. */
  private static void backUp(Path backup, Opener opener) throws SQLException {
    Path partial = Path.of(backup + ".partial");
    PrivateFiles.delete(Path.of(partial + "-journal"));
    PrivateFiles.delete(partial);
    // SQLite fills an empty file and keeps its mode.
    PrivateFiles.create(partial);
    try (Connection reader = opener.open();
        PreparedStatement copy = reader.prepareStatement("VACUUM INTO ?")) {
      copy.setString(1, partial.toString());
      copy.executeUpdate();
      PrivateFiles.replace(backup, partial);
    } finally {
      PrivateFiles.delete(partial);
    }
  }
}
