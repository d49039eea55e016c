package io.davit.core.internal.catalog;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.core.internal.support.HomeMark;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Tells a lost catalog from one that has yet to be made: to SQLite both are an empty database. The
 * {@link HomeMark} decides. A home without one is searched for what release 0.1.0's catalog leaves.
 *
 * <p>Another process may record the first volume at any moment. It writes the catalog first, so
 * each check looks at the catalog again after it has found a trace of a volume.
 */
final class LossCheck {
  private final Path file;
  private final Path home;
  private final HomeMark mark;
  private boolean marked;

  LossCheck(Path file) {
    this.file = file;
    home = requireNonNull(file.getParent());
    mark = new HomeMark(home);
  }

  /** Comes before SQLite opens the file, since it would delete the log of an empty one. */
  void checkFile() {
    if (file.toFile().length() == 0) {
      Optional<String> trace = trace(true);
      if (trace.isPresent() && file.toFile().length() == 0) {
        throw lost(Files.exists(file) ? "is empty" : "is missing", trace.get());
      }
    }
  }

  void checkContent(Statement statement, int version) throws SQLException {
    if (isUnused(statement, version)) {
      // In schema 1 an empty catalog may also be one whose volumes were all forgotten.
      Optional<String> trace = trace(version != 1);
      if (trace.isPresent() && isUnused(statement, SchemaMigrations.versionOf(statement, file))) {
        throw lost("has never held anything", trace.get());
      }
    }
  }

  /** Notes, before a schema is written, that the home has passed the checks. */
  void accept() {
    mark.create();
  }

  /**
   * Like {@link #accept}, but only for an unused catalog. On a used one, an interrupted migration
   * would leave a mark that expects no catalog, and a later loss would go unnoticed.
   */
  void acceptIfUnused(Statement statement, int version) throws SQLException {
    if (isUnused(statement, version)) {
      accept();
    }
  }

  boolean isMarked() {
    return marked;
  }

  /** Records in the {@link HomeMark} that a catalog must exist, once it has held anything. */
  void markIfUsed(Statement statement) throws SQLException {
    if (!marked && !isUnused(statement, SchemaMigrations.CURRENT)) {
      if (!mark.expectsCatalog().orElse(false)) {
        mark.expect(file);
      }
      marked = true;
    }
  }

  private static boolean isUnused(Statement statement, int version) throws SQLException {
    if (version == 0) {
      return true;
    }
    try (ResultSet row =
        statement.executeQuery(
            version == 1
                ? "SELECT NOT EXISTS (SELECT 1 FROM objects) AND NOT EXISTS (SELECT 1 FROM intents)"
                : "SELECT EXISTS (SELECT 1 FROM brand_new)")) {
      return row.next() && row.getBoolean(1);
    }
  }

  /** Returns what shows that the home's catalog has been in use. */
  private Optional<String> trace(boolean unmountedToo) {
    Optional<Boolean> expected = mark.expectsCatalog();
    if (expected.isPresent()) {
      return expected.get() ? Optional.of("this home has had one in use") : Optional.empty();
    }
    List<JsonNode> staged =
        PrivateFiles.list(home.resolve("node")).stream()
            .flatMap(plugin -> PrivateFiles.list(plugin).stream())
            .flatMap(record -> JsonFiles.read(record).stream())
            .toList();
    Optional<String> mounted =
        staged.stream()
            .filter(LossCheck::isStagedInHome)
            .map(record -> record.at("/volume/name").asText())
            .filter(name -> name.startsWith("pvc-") && !isEmbedded(name))
            .map(name -> "volume " + name + " is mounted from this home")
            .findFirst();
    boolean nodeAgents =
        Files.notExists(file) && !staged.stream().allMatch(LossCheck::isStagedInHome);
    return mounted.isPresent() || !unmountedToo || nodeAgents ? mounted : traceInFiles();
  }

  private Optional<String> traceInFiles() {
    Stream<Path> localVolumes =
        PrivateFiles.list(home.resolve("plugins/local/volumes")).stream()
            .filter(volume -> !isEmbedded(PrivateFiles.name(volume)));
    // Any runtime may write the installation's id, so it counts only beside a catalog's remains.
    Stream<Path> remains =
        Stream.of(Path.of(file + "-wal"), Files.exists(file) ? home.resolve("installation") : file)
            .filter(path -> path.toFile().length() > 0);
    return Stream.concat(localVolumes, remains).findFirst().map(path -> "this home has " + path);
  }

  private static boolean isStagedInHome(JsonNode record) {
    return record.path("stagingPath").asText().matches(".*/staging/[^/]+/[^/]+");
  }

  /** The embedding API keeps a file for each volume that it makes without a catalog. */
  private boolean isEmbedded(String volumeName) {
    return PrivateFiles.list(home.resolve("intents")).stream()
        .anyMatch(plugin -> Files.exists(plugin.resolve(Names.safe(volumeName, 100))));
  }

  private StorageException lost(String state, String trace) {
    return ErrorKind.FAILED.error(
        "the catalog %s %s, but %s; %s. To start afresh without its records, run: truncate -s 0 %s",
        file, state, trace, SqlErrors.RESTORE, mark.file());
  }
}
