package io.davit.core.internal.controller;

import static io.davit.core.Failures.assertFails;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.loading.TestJar;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The check of the names to take over, while some jars do not serve. */
class TakeOverTest {
  private static final String ALIAS = "example.com/old";

  @TempDir Path plugins;
  @TempDir Path home;

  private DavitBuilder builder() {
    return Davit.builder().home(home).plugins(plugins);
  }

  @Test
  void aSlowJarIsWaitedFor() throws Exception {
    new TestJar("slow")
        .alias(ALIAS)
        .members(
            """
            @jakarta.inject.Inject Sample(io.davit.api.host.Host host) throws Exception {
              while (!host.directory().resolve("go").toFile().exists()) Thread.sleep(10);
            }
            """)
        .writeTo(plugins.resolve("slow.jar"));
    try (Davit runtime = builder().build()) {
      // Returns once look-ups have begun to pass the jar over.
      runtime.plugins();
      FutureTask<Boolean> check =
          new FutureTask<>(() -> TakeOver.check(Set.of(ALIAS), runtime), true);
      Thread caller = new Thread(check);
      caller.start();
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> check.isDone() || caller.getState() == Thread.State.TIMED_WAITING);

      Files.createFile(Files.createDirectories(home.resolve("plugins/slow")).resolve("go"));

      check.get();
    }
  }

  @Test
  void aMisspeltNameIsBlamedOnABrokenJarButNotOnASupersededOne() throws IOException {
    new TestJar("good").alias(ALIAS).writeTo(plugins.resolve("old.jar"));
    new TestJar("good").alias(ALIAS).version("2.0.0").writeTo(plugins.resolve("new.jar"));
    try (Davit runtime = builder().build()) {
      Set<String> typo = Set.of("example.com/odl");
      assertFails(ErrorKind.INVALID, () -> TakeOver.check(typo, runtime))
          .hasMessageContaining("stand in for " + ALIAS);

      Files.writeString(plugins.resolve("torn.jar"), "half of a jar");
      runtime.reloadPlugins();
      assertFails(ErrorKind.UNAVAILABLE, () -> TakeOver.check(typo, runtime));
    }
  }
}
