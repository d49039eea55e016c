package io.davit.core.internal.loading;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** A plugin that stays in its constructor until the test lets it go. */
class SlowLoadingTest extends PluginFolder {
  private static final String SHARED = "example.com/shared";
  private static final String OWN = "example.com/own";

  // Its id sorts before the others', so that it is in their way.
  private static TestJar blocked() {
    return new TestJar("blocked")
        .alias(SHARED, OWN)
        .members(
            """
            @jakarta.inject.Inject Sample(io.davit.api.host.Host host) throws Exception {
              host.writeFile(java.nio.file.Path.of("entered"), new byte[0]);
              while (!host.directory().resolve("go").toFile().exists()) Thread.sleep(10);
            }
            """)
        .answer("\"late\"");
  }

  private void awaitConstructor() {
    await().atMost(PATIENCE).until(() -> Files.exists(home.resolve("plugins/blocked/entered")));
  }

  private void letGo() throws IOException {
    Files.createFile(home.resolve("plugins/blocked/go"));
  }

  @Test
  void itIsPassedOverAndItsNamesCountOnceItHasLoaded() throws Exception {
    drop("a.jar", blocked());
    drop("b.jar", new TestJar("good").alias(SHARED));
    davit = builder().build();

    assertThat(ask(SHARED)).isEqualTo("1.0.0");
    assertThat(davit.findPlugin("example.com/foreign")).isEmpty();
    assertThat(failures()).containsExactly("it is still loading");

    FutureTask<String> call = new FutureTask<>(() -> ask(OWN));
    Thread caller = new Thread(call);
    caller.start();
    await()
        .atMost(PATIENCE)
        .until(() -> call.isDone() || caller.getState() == Thread.State.TIMED_WAITING);
    letGo();

    assertThat(call.get()).isEqualTo("late");
    assertFails(ErrorKind.UNAVAILABLE, () -> ask(SHARED))
        .hasMessageContaining("[blocked, good] all claim");
  }

  @Test
  void itsOwnCallerWaitsNoLongerThanTheTimeoutAndClosingEndsIt() throws IOException {
    drop("a.jar", blocked());
    davit = builder().timeout(Duration.ofSeconds(1)).build();

    assertFails(ErrorKind.UNAVAILABLE, () -> ask("blocked"))
        .hasMessageContainingAll("a.jar", "it is still loading");

    awaitConstructor();
    davit.close();
    await()
        .atMost(PATIENCE)
        .until(
            () ->
                Thread.getAllStackTraces().keySet().stream()
                    .noneMatch(thread -> thread.getName().startsWith("davit-blocked-")));
  }

  @Test
  void itHoldsUpNoOtherPluginsUpgrade() throws IOException {
    drop("b.jar", new TestJar("good"));
    davit = builder().watchPlugins(Duration.ofMillis(20)).build();
    davit.plugins();
    drop("a.jar", blocked());
    awaitConstructor();

    drop("c.jar", new TestJar("good").version("2.0.0"));

    awaitChange("good 2.0.0 LOADED");
    assertThat(ask("good")).isEqualTo("2.0.0");
    assertThat(failures()).contains("it is still loading");
    letGo();
    awaitChange("blocked 1.0.0 LOADED");
  }
}
