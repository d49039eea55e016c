package io.davit.core.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.sqlite.JDBC;
import org.sqlite.SQLiteErrorCode;

/** One connection to the catalog's file, which is created by the first write. Thread-safe. */
final class Database implements AutoCloseable {
  static final int SCHEMA_VERSION = 1;

  /** "DAVT", which marks the file as ours. */
  private static final int APPLICATION_ID = 0x44415654;

  private static final Duration PATIENCE = Duration.ofMinutes(2);

  /** Reads one row of a result. */
  interface Row<T> {
    T read(ResultSet row) throws SQLException;
  }

  private final Path file;
  private final Map<String, PreparedStatement> statements = new HashMap<>();
  private @Nullable Connection connection;
  private boolean inTransaction;
  private boolean closed;

  Database(Path file) {
    this.file = file;
  }

  synchronized <T> List<T> query(Row<T> reader, String sql, @Nullable Object... values) {
    if (connection == null && Files.notExists(file)) {
      return List.of();
    }
    try (ResultSet rows = prepare(sql, values).executeQuery()) {
      List<T> results = new ArrayList<>();
      while (rows.next()) {
        results.add(reader.read(rows));
      }
      return results;
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  <T> Optional<T> first(Row<T> reader, String sql, @Nullable Object... values) {
    return query(reader, sql, values).stream().findFirst();
  }

  synchronized void update(String sql, @Nullable Object... values) {
    try {
      prepare(sql, values).executeUpdate();
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  /**
   * Does all of the work or none. The write lock is taken first, since SQLite fails a transaction
   * that has read and then finds another writer, rather than let it wait.
   */
  synchronized <T> T transaction(Supplier<T> work) {
    if (inTransaction) {
      return work.get();
    }
    update("BEGIN IMMEDIATE");
    inTransaction = true;
    try {
      T result = work.get();
      update("COMMIT");
      inTransaction = false;
      return result;
    } finally {
      if (inTransaction) {
        inTransaction = false;
        rollBack();
      }
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    disconnect();
  }

  private void rollBack() {
    try (Statement statement = connection().createStatement()) {
      statement.execute("ROLLBACK");
    } catch (SQLException e) {
      // A full disk has rolled back already. For any other cause, closing does.
      disconnect();
    }
  }

  private void disconnect() {
    Connection open = connection;
    connection = null;
    statements.clear();
    try {
      if (open != null) {
        open.close();
      }
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  private PreparedStatement prepare(String sql, @Nullable Object... values) throws SQLException {
    PreparedStatement statement = statements.get(sql);
    if (statement == null) {
      statement = connection().prepareStatement(sql);
      statements.put(sql, statement);
    }
    for (int i = 0; i < values.length; i++) {
      statement.setObject(i + 1, values[i]);
    }
    return statement;
  }

  private Connection connection() throws SQLException {
    if (closed) {
      throw new IllegalStateException("the catalog is closed");
    }
    if (connection == null) {
      createFile();
      Properties settings = new Properties();
      settings.setProperty("busy_timeout", Long.toString(PATIENCE.toMillis()));
      settings.setProperty("synchronous", "FULL");
      // A deleted Secret must not linger in free pages.
      settings.setProperty("secure_delete", "true");
      settings.setProperty("jdbc.get_generated_keys", "false");
      Connection opened = JDBC.createConnection(JDBC.PREFIX + file.toUri(), settings);
      try (Statement statement = opened.createStatement()) {
        prepareSchema(statement);
      } catch (SQLException | RuntimeException e) {
        opened.close();
        throw e;
      }
      connection = opened;
    }
    return connection;
  }

  /** SQLite gives its journal files the mode of the main one. */
  private void createFile() {
    if (Files.exists(file)) {
      return;
    }
    try {
      Files.createDirectories(
          file.getParent(),
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      Files.createFile(
          file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    } catch (IOException e) {
      if (!Files.exists(file)) {
        throw (e instanceof AccessDeniedException
                ? denied()
                : ErrorKind.FAILED.error("cannot create the catalog %s: %s", file, e))
            .withCause(e);
      }
    }
  }

  private void prepareSchema(Statement statement) throws SQLException {
    boolean current = isCurrent(statement);
    useWriteAheadLog(statement);
    if (!current) {
      statement.execute("BEGIN IMMEDIATE");
      if (!isCurrent(statement)) {
        statement.executeUpdate(schema());
        statement.execute("PRAGMA application_id = " + APPLICATION_ID);
        statement.execute("PRAGMA user_version = " + SCHEMA_VERSION);
      }
      statement.execute("COMMIT");
    }
  }

  /** Returns false for an empty file, and refuses one that this version must not touch. */
  private boolean isCurrent(Statement statement) throws SQLException {
    try (ResultSet row =
        statement.executeQuery(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version")) {
      row.next();
      if (row.getInt(3) == 0) {
        return false;
      }
      if (row.getInt(1) != APPLICATION_ID) {
        throw ErrorKind.FAILED.error("%s is a database, but not a Davit catalog", file);
      }
      if (row.getInt(2) != SCHEMA_VERSION) {
        throw ErrorKind.FAILED.error(
            "the catalog %s has schema version %d, and this Davit reads version %d; upgrade Davit",
            file, row.getInt(2), SCHEMA_VERSION);
      }
      return true;
    }
  }

  /** Changing the journal mode does not wait for other processes, so this does. */
  private static void useWriteAheadLog(Statement statement) throws SQLException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (true) {
      try {
        statement.executeQuery("PRAGMA journal_mode = WAL").close();
        return;
      } catch (SQLException e) {
        if (code(e) != SQLiteErrorCode.SQLITE_BUSY || System.nanoTime() - deadline > 0) {
          throw e;
        }
        LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(1_000_000, 20_000_000));
      }
    }
  }

  private static String schema() {
    try (InputStream in = requireNonNull(Database.class.getResourceAsStream("schema-1.sql"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private StorageException failure(SQLException e) {
    // The driver finalizes a statement that fails, so none is trusted afterwards.
    for (PreparedStatement statement : statements.values()) {
      try {
        statement.close();
      } catch (SQLException again) {
        e.addSuppressed(again);
      }
    }
    statements.clear();
    StorageException error =
        switch (code(e)) {
          case SQLITE_FULL ->
              ErrorKind.NO_ROOM.error(
                  "the disk under the catalog %s is full; make room and run the command again",
                  file);
          case SQLITE_IOERR ->
              ErrorKind.FAILED.error(
                  "the catalog %s cannot be read or written; is its disk full or failing? %s",
                  file, e.getMessage());
          case SQLITE_BUSY, SQLITE_LOCKED ->
              ErrorKind.BUSY.error(
                  "another program has kept the catalog %s locked for %d s",
                  file, PATIENCE.toSeconds());
          case SQLITE_CORRUPT, SQLITE_NOTADB ->
              ErrorKind.FAILED.error("the catalog %s is damaged; restore it from a backup", file);
          case SQLITE_CANTOPEN, SQLITE_READONLY, SQLITE_PERM -> denied();
          default -> ErrorKind.FAILED.error("the catalog %s failed: %s", file, e.getMessage());
        };
    return error.withCause(e);
  }

  private StorageException denied() {
    return ErrorKind.DENIED.error(
        "the catalog %s cannot be opened for writing; run as its owner, or choose another home",
        file);
  }

  private static SQLiteErrorCode code(SQLException e) {
    return SQLiteErrorCode.getErrorCode(e.getErrorCode() & 0xFF);
  }
}
