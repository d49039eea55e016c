package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.LoggerFactory;
import org.sqlite.JDBC;

/** Opens connections to the catalog's file, which it checks, creates and migrates on the way. */
final class CatalogFile {
  /** The reserve is for deletes, so nothing new may use it up. */
  private static final String REFUSE_NEW_ROWS =
      """
      PRAGMA temp_store = MEMORY;
      CREATE TEMP TRIGGER no_new_intent BEFORE INSERT ON main.intents
      WHEN NOT EXISTS (SELECT 1 FROM intents WHERE name = NEW.name)
      BEGIN SELECT RAISE(ABORT, 'the disk is full'); END;
      CREATE TEMP TRIGGER no_new_object BEFORE INSERT ON main.objects
      WHEN NOT EXISTS (SELECT 1 FROM objects WHERE kind = NEW.kind AND namespace = NEW.namespace AND name = NEW.name)
      BEGIN SELECT RAISE(ABORT, 'the disk is full'); END;
      """;

  private interface Setup {
    void run(Statement statement) throws SQLException;
  }

  private final Path file;
  private final LossCheck loss;
  private final DiskReserve reserve;
  private Optional<Object> opened = Optional.empty();
  private boolean lackedRoomToMigrate;

  CatalogFile(Path file, DiskReserve reserve) {
    this.file = file;
    this.reserve = reserve;
    loss = new LossCheck(file);
  }

  /** Returns true if there is no catalog yet, and fails if there should be one. */
  boolean isYetToBeMade() {
    loss.checkFile();
    return Files.notExists(file);
  }

  Connection open() throws SQLException {
    lackedRoomToMigrate = false;
    if (isYetToBeMade()) {
      create();
    }
    return connect(
        Database.PATIENCE,
        statement -> {
          int version = check(statement);
          useWriteAheadLog(statement);
          if (version < SchemaMigrations.CURRENT) {
            migrate(statement, version);
          }
          ifThereIsRoom(statement, loss::markIfUsed);
          ifThereIsRoom(statement, unused -> reserve.replenish());
          reserve.wipeLeftovers();
        });
  }

  /** The state of the files, which any write changes. */
  record Stamp(long modifiedMillis, long length, boolean hasLog) {}

  Stamp stamp() {
    return new Stamp(
        file.toFile().lastModified(), file.toFile().length(), Files.exists(Path.of(file + "-wal")));
  }

  boolean isOnlyReadable() {
    return !Files.isWritable(file) && Files.isReadable(file);
  }

  /**
   * Opens a catalog that this process may not write. SQLite cannot make a log then, and without one
   * it takes no lock, so what is read holds only while the stamp stays the same.
   */
  Connection openToRead(Stamp stamp) throws SQLException {
    return connect(stamp.hasLog() ? "?mode=ro" : "?immutable=1", Database.PATIENCE, this::check);
  }

  /** Returns whether the last {@link #open} found an older schema and no room to migrate it. */
  boolean lackedRoomToMigrate() {
    return lackedRoomToMigrate;
  }

  private void migrate(Statement statement, int version) throws SQLException {
    try {
      loss.acceptIfUnused(statement, version);
      SchemaMigrations.migrate(statement, file, () -> connect(Database.PATIENCE, none -> {}));
    } catch (SQLException e) {
      lackedRoomToMigrate = version > 0 && SqlErrors.mayBeFullDisk(e);
      throw e;
    } catch (StorageException e) {
      lackedRoomToMigrate = version > 0 && SqlErrors.mayBeFullDisk(e);
      throw e;
    }
  }

  /**
   * Opens a connection that needs no new room. It may shut out other processes, so it is for one
   * transaction. Call it within {@link DiskReserve#use}.
   */
  Connection openOnFullDisk() throws SQLException {
    loss.checkFile();
    long deadline = System.nanoTime() + Database.PATIENCE.toNanos();
    while (true) {
      try {
        return openAlone();
      } catch (SQLException e) {
        if (!SqlErrors.isBusy(e)) {
          throw e;
        }
      }
      try {
        return openBesideOthers();
      } catch (SQLException e) {
        // The process that held the lock may only have been failing to open the file on the full
        // disk too, leaving no log to share. Retry until the deadline.
        if (!SqlErrors.mayBeFullDisk(e) || !pause(deadline)) {
          throw e;
        }
      }
    }
  }

  /** Marks the home as having a used catalog, so that {@link LossCheck} can detect its loss. */
  void afterWrite(Connection connection) throws SQLException {
    if (!loss.isMarked()) {
      try (Statement statement = connection.createStatement()) {
        ifThereIsRoom(statement, loss::markIfUsed);
      }
    }
  }

  /**
   * Fails if the file was removed, emptied or replaced. The open connection would not notice, and
   * would go on using the unlinked file or its page cache.
   */
  void requireSameFile() {
    if (!identity().equals(opened)) {
      throw ErrorKind.FAILED.error(
          "the catalog %s was removed, emptied or replaced while this process had it open; stop the process and, if the catalog is lost, %s",
          file, SqlErrors.RESTORE);
    }
  }

  private Optional<Object> identity() {
    try {
      BasicFileAttributes facts = Files.readAttributes(file, BasicFileAttributes.class);
      return Optional.of(Objects.requireNonNullElse(facts.fileKey(), file))
          .filter(key -> facts.size() > 0);
    } catch (IOException gone) {
      return Optional.empty();
    }
  }

  /** In exclusive mode SQLite keeps the log's index in memory, and needs no file for it. */
  private Connection openAlone() throws SQLException {
    Setup alone =
        statement -> {
          statement.execute("PRAGMA locking_mode = EXCLUSIVE");
          prepareForFullDisk(statement);
        };
    reserve.lend();
    if (!reserve.isLent()) {
      // Closing removes the empty log that a failed attempt has left.
      connect(Duration.ZERO, alone).close();
      reserve.lend();
    }
    return connect(Duration.ZERO, alone);
  }

  private Connection openBesideOthers() throws SQLException {
    return connect(
        Database.PATIENCE,
        statement -> {
          prepareForFullDisk(statement);
          // After a checkpoint the log is overwritten from its start, and need not grow.
          statement.executeQuery("PRAGMA wal_checkpoint(PASSIVE)").close();
        });
  }

  private void prepareForFullDisk(Statement statement) throws SQLException {
    // There is no room to migrate, but the older tables can be read.
    boolean current = check(statement) == SchemaMigrations.CURRENT;
    statement.executeUpdate(current ? REFUSE_NEW_ROWS : "PRAGMA query_only = ON");
  }

  private int check(Statement statement) throws SQLException {
    int version = SchemaMigrations.versionOf(statement, file);
    loss.checkContent(statement, version);
    statement.execute("PRAGMA synchronous = FULL");
    // A deleted Secret must not linger in free pages.
    statement.executeQuery("PRAGMA secure_delete = ON").close();
    return version;
  }

  private Connection connect(Duration patience, Setup setup) throws SQLException {
    return connect("", patience, setup);
  }

  private Connection connect(String query, Duration patience, Setup setup) throws SQLException {
    Properties settings = new Properties();
    settings.setProperty("busy_timeout", Long.toString(patience.toMillis()));
    settings.setProperty("jdbc.get_generated_keys", "false");
    Connection connection = JDBC.createConnection(JDBC.PREFIX + file.toUri() + query, settings);
    try (Statement statement = connection.createStatement()) {
      setup.run(statement);
    } catch (SQLException | RuntimeException e) {
      connection.close();
      throw e;
    }
    opened = identity();
    return connection;
  }

  /** SQLite gives its journal files the mode of the main one. */
  private void create() {
    try {
      PrivateFiles.createDirectories(Objects.requireNonNull(file.getParent()));
      loss.accept();
      PrivateFiles.create(file);
    } catch (StorageException e) {
      throw e.kind() == ErrorKind.DENIED ? SqlErrors.denied(file).withCause(e) : e;
    }
  }

  /** Changing the journal mode does not wait for other processes, so this does. */
  private static void useWriteAheadLog(Statement statement) throws SQLException {
    long deadline = System.nanoTime() + Database.PATIENCE.toNanos();
    while (true) {
      try {
        statement.executeQuery("PRAGMA journal_mode = WAL").close();
        return;
      } catch (SQLException e) {
        if (!SqlErrors.isBusy(e) || !pause(deadline)) {
          throw e;
        }
      }
    }
  }

  /** Returns false once the deadline has passed. */
  private static boolean pause(long deadline) {
    LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(1_000_000, 20_000_000));
    return System.nanoTime() - deadline < 0;
  }

  /** Runs an optional safeguard. If it fails, as on a full disk, the next command retries it. */
  private static void ifThereIsRoom(Statement statement, Setup safeguard) throws SQLException {
    try {
      safeguard.run(statement);
    } catch (StorageException e) {
      LoggerFactory.getLogger(CatalogFile.class).debug("left for later: {}", e.getMessage());
    }
  }
}
