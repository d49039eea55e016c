package io.davit.core.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Catalog files as release 0.1.0 wrote them, and plain SQL on a file. */
final class CatalogSamples {
  private CatalogSamples() {}

  /** The sample is what release 0.1.0 wrote. Never edit it: add a sample for a new version. */
  static void writeOld(Path file) throws IOException, SQLException {
    try (InputStream in = CatalogSamples.class.getResourceAsStream("catalog-0.1.0.sql")) {
      run(file, "PRAGMA journal_mode = WAL;" + new String(in.readAllBytes(), UTF_8));
    }
  }

  static void writeEmptyOld(Path file) throws IOException, SQLException {
    writeOld(file);
    run(file, "DELETE FROM objects; DELETE FROM volumes; DELETE FROM intents");
  }

  static Connection connect(Path file) throws SQLException {
    return DriverManager.getConnection("jdbc:sqlite:" + file.toUri());
  }

  static void run(Path file, String script) throws SQLException {
    try (Connection connection = connect(file);
        Statement statement = connection.createStatement()) {
      statement.executeUpdate(script);
    }
  }

  static String ask(Path file, String query) throws SQLException {
    try (Connection connection = connect(file);
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(query)) {
      row.next();
      return row.getString(1);
    }
  }
}
