package io.davit.core.internal.catalog;

import static io.davit.core.internal.catalog.CatalogSamples.ask;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.core.internal.objects.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.sqlite.ProgressHandler;

class SchemaMigrationsTest {
  private static final String CONTENT =
      "SELECT group_concat(kind || name || object || hidden) FROM objects";
  private static final String VERSION = "PRAGMA user_version";
  private static final int KILLED = 137;
  private static final int KILL_POINTS = 10;

  @TempDir Path home;

  private Path file() {
    return home.resolve("catalog.db");
  }

  private Path backup() {
    return home.resolve("catalog-schema-1.db");
  }

  private static void open(Path home) {
    try (Catalog catalog = new Catalog(home)) {
      assertThat(catalog.volumes()).isNotEmpty();
    }
  }

  private static Process start(Class<?> main, Path path, Object argument) throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin/java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-Dorg.sqlite.tmpdir=" + path.getParent(),
            "-cp",
            System.getProperty("java.class.path"),
            main.getName(),
            path.toString(),
            argument.toString())
        .redirectError(ProcessBuilder.Redirect.DISCARD)
        .start();
  }

  @Test
  void theBackupIsPrivateAndHasWhatWasOnlyInTheLog() throws Exception {
    CatalogSamples.writeOld(file());
    try (Connection old = CatalogSamples.connect(file());
        PreparedStatement shelve = old.prepareStatement("INSERT INTO shelves VALUES (?, 1, 'v')")) {
      shelve.setString(1, "before");
      shelve.executeUpdate();
      assertThat(home.resolve("catalog.db-wal")).isNotEmptyFile();

      open(home);

      // What an older process has prepared goes on working.
      shelve.setString(1, "after");
      assertThat(shelve.executeUpdate()).isOne();
    }
    assertThat(ask(file(), VERSION)).isEqualTo("2");
    assertThat(ask(backup(), VERSION)).isEqualTo("1");
    assertThat(ask(backup(), CONTENT)).isEqualTo(ask(file(), CONTENT));
    assertThat(ask(backup(), "SELECT group_concat(shelf) FROM shelves WHERE name = 'v'"))
        .isEqualTo("before");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(backup())))
        .isEqualTo("rw-------");
  }

  @Test
  void aStepThatFailsChangesNothing() throws Exception {
    CatalogSamples.writeOld(file());
    CatalogSamples.run(file(), "CREATE TABLE brand_new (in_the_way)");

    assertThatThrownBy(() -> open(home)).hasMessageContaining("brand_new already exists");

    assertThat(ask(file(), VERSION)).isEqualTo("1");
    assertThat(ask(file(), "SELECT count(*) FROM sqlite_schema WHERE name = 'places'"))
        .isEqualTo("0");
  }

  @Test
  void withoutABackupThereIsNoMigration() throws Exception {
    CatalogSamples.writeOld(file());
    Files.createDirectories(backup().resolve("in the way"));

    assertThatThrownBy(() -> open(home)).hasMessageContaining(backup().toString());

    assertThat(ask(file(), VERSION)).isEqualTo("1");
  }

  /** Migrates, and ends without any clean-up at one of SQLite's instructions. */
  static final class Victim {
    public static void main(String[] arguments) throws SQLException {
      int last = Integer.parseInt(arguments[1]);
      migrate(Path.of(arguments[0]), last);
    }

    /** Returns how many instructions it took. */
    static int migrate(Path file, int last) throws SQLException {
      AtomicInteger count = new AtomicInteger();
      ProgressHandler counter =
          new ProgressHandler() {
            @Override
            protected int progress() {
              if (count.incrementAndGet() == last) {
                Runtime.getRuntime().halt(KILLED);
              }
              return 0;
            }
          };
      SchemaMigrations.Opener opener =
          () -> {
            Connection connection = CatalogSamples.connect(file);
            ProgressHandler.setHandler(connection, 1, counter);
            return connection;
          };
      try (Connection connection = opener.open();
          Statement statement = connection.createStatement()) {
        SchemaMigrations.migrate(statement, file, opener);
        return count.get();
      }
    }
  }

  @Test
  void aKillLeavesOneSchemaWholeAndTheBackupCompleteOrAbsent() throws Exception {
    CatalogSamples.writeOld(file());
    String content = ask(file(), CONTENT);
    int instructions = Victim.migrate(file(), -1);
    Set<String> outcomes = new HashSet<>();
    for (int point = 1; point <= KILL_POINTS; point++) {
      Path other = Files.createDirectory(home.resolve("home" + point));
      Path file = other.resolve("catalog.db");
      Path backup = SchemaMigrations.backupOf(file, 1);
      CatalogSamples.writeOld(file);

      assertThat(start(Victim.class, file, instructions * point / KILL_POINTS).waitFor())
          .isEqualTo(KILLED);

      outcomes.add(ask(file, VERSION) + (Files.exists(backup) ? " with" : " without"));
      if (Files.exists(backup)) {
        assertThat(ask(backup, CONTENT)).isEqualTo(content);
      }
      open(other);
      assertThat(List.of(ask(file, CONTENT), ask(backup, CONTENT))).containsOnly(content);
      assertThat(ask(file, "PRAGMA integrity_check") + ask(file, VERSION)).isEqualTo("ok2");
      assertThat(other).isDirectoryNotContaining("glob:**.partial*");
    }
    assertThat(outcomes).containsExactlyInAnyOrder("1 without", "1 with", "2 with");
  }

  /** Records a volume as soon as its input ends. */
  static final class Racer {
    public static void main(String[] arguments) throws IOException, SQLException {
      // Loads the driver beforehand, so that the racers reach the file together.
      DriverManager.getConnection("jdbc:sqlite::memory:").close();
      var volume =
          Json.parse(
              "{\"metadata\": {\"name\": \"%s\"}, \"spec\": {\"capacity\": {\"storage\": \"1\"}}}"
                  .formatted(arguments[1]));
      System.out.println("ready");
      System.in.readAllBytes();
      try (Catalog catalog = new Catalog(Path.of(arguments[0]))) {
        catalog.putVolume(volume);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void severalProcessesMigrateOrCreateItOnce(boolean old) throws Exception {
    Path shared = home.resolve("shared");
    if (old) {
      CatalogSamples.writeOld(Files.createDirectory(shared).resolve("catalog.db"));
    }
    List<String> names = List.of("racer-a", "racer-b", "racer-c", "racer-d");
    List<Process> racers = new ArrayList<>();
    for (String name : names) {
      racers.add(start(Racer.class, shared, name));
    }
    for (Process racer : racers) {
      assertThat(racer.inputReader(UTF_8).readLine()).isEqualTo("ready");
    }
    for (Process racer : racers) {
      racer.getOutputStream().close();
    }
    for (Process racer : racers) {
      assertThat(racer.waitFor()).isZero();
    }

    try (Catalog catalog = new Catalog(shared)) {
      assertThat(names).allMatch(name -> catalog.volume(name).isPresent());
    }
    Path backup = shared.resolve("catalog-schema-1.db");
    assertThat(Files.exists(backup)).isEqualTo(old);
    if (old) {
      assertThat(ask(backup, VERSION)).isEqualTo("1");
      assertThat(ask(backup, CONTENT)).doesNotContain("racer");
    }
  }
}
