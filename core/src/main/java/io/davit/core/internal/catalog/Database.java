package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.nio.file.Path;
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
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One connection to the catalog's file, which is created by the first write. Thread-safe. */
final class Database implements AutoCloseable {
  /** How long to wait for other processes. */
  static final Duration PATIENCE = Duration.ofMinutes(2);

  private static final int MAX_READS = 20;

  /** Reads one row of a result. */
  interface Row<T> {
    T read(ResultSet row) throws SQLException;
  }

  private final Path path;
  private final CatalogFile file;
  private final DiskReserve reserve;
  private final Map<String, PreparedStatement> statements = new HashMap<>();
  private @Nullable Connection connection;

  /** Set while the connection is that of a process which may only read. */
  private CatalogFile.@Nullable Stamp readingAt;

  private boolean inTransaction;
  private boolean diskWasFull;
  private boolean onReserve;
  private boolean closed;

  Database(Path path) {
    this.path = path;
    reserve = new DiskReserve(path);
    file = new CatalogFile(path, reserve);
  }

  synchronized <T> List<T> query(Row<T> reader, String sql, @Nullable Object... values) {
    if (connection == null && file.isYetToBeMade()) {
      return List.of();
    }
    Supplier<List<T>> work = () -> read(reader, sql, values);
    if (readingAt != null || (connection == null && !inTransaction && file.isOnlyReadable())) {
      return untilUndisturbed(work);
    }
    if (!readsOldSchema()) {
      try {
        return evenOnFullDisk(work);
      } catch (StorageException e) {
        if (!readsOldSchema()) {
          throw e;
        }
      }
    }
    return reserve.use(() -> onReserve(work));
  }

  /** Reads with no right to write, and again if another process has written meanwhile. */
  private <T> T untilUndisturbed(Supplier<T> work) {
    for (int tries = 0; tries < MAX_READS; tries++) {
      CatalogFile.Stamp before = file.stamp();
      if (!before.equals(readingAt)) {
        disconnect();
        readingAt = before;
      }
      try {
        T result = work.get();
        if (before.hasLog() || before.equals(file.stamp())) {
          return result;
        }
      } catch (StorageException e) {
        if (before.equals(file.stamp())) {
          throw e;
        }
      }
    }
    throw ErrorKind.BUSY.error("the catalog %s keeps changing; run as its owner", path);
  }

  /**
   * A migration copies the whole catalog, so once it has found no room only a write tries again.
   */
  private boolean readsOldSchema() {
    return !inTransaction && file.lackedRoomToMigrate();
  }

  private <T> List<T> read(Row<T> reader, String sql, @Nullable Object... values) {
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
    evenOnFullDisk(() -> write(sql, values));
  }

  private int write(String sql, @Nullable Object... values) {
    try {
      int rows = prepare(sql, values).executeUpdate();
      if (!inTransaction) {
        file.afterWrite(connection());
      }
      return rows;
    } catch (SQLException e) {
      throw failure(e);
    }
  }

  /**
   * Does all of the work or none. The write lock is taken first, since SQLite fails a transaction
   * that has read and then finds another writer, rather than let it wait. On a full disk the work
   * is rolled back and run again.
   */
  synchronized <T> T transaction(Supplier<T> work) {
    return inTransaction ? work.get() : evenOnFullDisk(() -> commit(work));
  }

  private <T> T commit(Supplier<T> work) {
    boolean committed = false;
    inTransaction = true;
    try {
      write("BEGIN IMMEDIATE");
      T result = work.get();
      inTransaction = false;
      write("COMMIT");
      committed = true;
      return result;
    } finally {
      inTransaction = false;
      if (!committed && connection != null) {
        rollBack();
      }
    }
  }

  /** Runs a statement or a transaction, with the {@link DiskReserve} if the disk is full. */
  private <T> T evenOnFullDisk(Supplier<T> work) {
    if (inTransaction) {
      return work.get();
    }
    if (readingAt != null) {
      disconnect();
    }
    if (connection != null) {
      file.requireSameFile();
    }
    diskWasFull = diskWasFull && reserve.isDiskFull();
    if (!diskWasFull) {
      try {
        return work.get();
      } catch (StorageException e) {
        if (!SqlErrors.mayBeFullDisk(e) || !reserve.isDiskFull()) {
          throw e;
        }
        diskWasFull = true;
        disconnect();
      }
    }
    try {
      return reserve.use(() -> onReserve(work));
    } catch (StorageException e) {
      if (!SqlErrors.mayBeFullDisk(e) || !reserve.freeSpare()) {
        throw e;
      }
      return reserve.use(() -> onReserve(work));
    }
  }

  private <T> T onReserve(Supplier<T> work) {
    onReserve = true;
    try {
      return work.get();
    } finally {
      onReserve = false;
      disconnect();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (connection != null) {
      disconnect();
      // A killed process may have left the reserve as the log, which closing has just removed.
      reserve.wipeLeftovers();
    }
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
    readingAt = null;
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
    if (connection == null && readingAt != null) {
      connection = file.openToRead(readingAt);
    } else if (connection == null) {
      connection = onReserve ? file.openOnFullDisk() : file.open();
    }
    return connection;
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
    return onReserve ? SqlErrors.translateWhenFull(e, path) : SqlErrors.translate(e, path);
  }
}
