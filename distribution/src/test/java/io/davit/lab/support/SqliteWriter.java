package io.davit.lab.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Commits to a SQLite database without a pause, so that a test can see whether a snapshot shows one
 * point in time. It needs {@code sh} and {@code sqlite3} where it runs.
 *
 * <p>Call {@link #awaitCommit} before each snapshot, and give its answer to {@link #assertHolds} on
 * the restored copy.
 */
public final class SqliteWriter implements AutoCloseable {
  private static final String DATABASE = "writer.db";
  private static final String STOP = "writer.stop";

  /** Each commit changes a table, an index and a counter, and is printed once it is durable. */
  private static final String WRITE =
      """
      cd "$1" && rm -f "$3" && {
        echo 'PRAGMA synchronous = EXTRA;
          CREATE TABLE rows (id INTEGER PRIMARY KEY, body BLOB);
          CREATE INDEX by_body ON rows (body);
          CREATE TABLE counter AS SELECT 0 AS commits;'
        while [ ! -e "$3" ]; do
          echo 'BEGIN; INSERT INTO rows (body) VALUES (randomblob(200));
            UPDATE counter SET commits = commits + 1; COMMIT; SELECT commits FROM counter;'
        done
      } | sqlite3 -bail "$2"
      """;

  private static final String CHECK =
      """
      PRAGMA integrity_check;
      SELECT count(*) = max(id) AND max(id) = (SELECT commits FROM counter) FROM rows;
      SELECT count(*) FROM rows;
      """;

  private final Path directory;
  private final UnaryOperator<List<String>> where;
  private final Shell.Running running;

  /**
   * Starts to write in a directory that has no database yet.
   *
   * @param where turns a command into one that runs where the directory is, as {@link
   *     Guest#command} does
   */
  public SqliteWriter(Path directory, UnaryOperator<List<String>> where) {
    this.directory = directory;
    this.where = where;
    List<String> command = List.of("sh", "-c", WRITE, "sh", directory.toString(), DATABASE, STOP);
    running = Shell.start(where.apply(command), "");
  }

  /** Waits for another commit, and returns how many the database has acknowledged. */
  public long awaitCommit() {
    long before = commits();
    return await()
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofMinutes(2))
        .until(this::commits, now -> now > before);
  }

  /** Asserts that a copy is sound and holds these commits. It must be mounted for writing. */
  public static void assertHolds(Path directory, UnaryOperator<List<String>> where, long commits) {
    List<String> command = List.of("sqlite3", directory.resolve(DATABASE).toString(), CHECK);
    List<String> lines = Shell.run(where.apply(command), "").ok().lines().toList();
    assertThat(lines).as("the integrity check, then 1 for whole commits").startsWith("ok", "1");
    assertThat(Long.parseLong(lines.get(2))).as("commits").isGreaterThanOrEqualTo(commits);
  }

  /** Lets the writer end, and asserts that none of its commits failed. */
  @Override
  public void close() {
    try (running) {
      Shell.run(where.apply(List.of("touch", directory.resolve(STOP).toString())), "").ok();
      running.finish().ok();
    }
  }

  private long commits() {
    assertThat(running.process().isAlive()).withFailMessage(running::output).isTrue();
    return running.output().chars().filter(each -> each == '\n').count();
  }
}
