package io.davit.core.internal.loading;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.host.MountEntry;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LivePluginsTest extends PluginFolder {
  @Test
  void aWatchedJarIsLoadedUpgradedAndUnloaded() throws IOException {
    davit = builder().watchPlugins(Duration.ofMillis(20)).build();
    davit.plugins();
    drop("a.jar", new TestJar("live"));
    awaitChange("live 1.0.0 LOADED");
    drop("b.jar", new TestJar("live").version("2.0.0"));
    awaitChange("live 2.0.0 LOADED");
    assertThat(ask("live")).isEqualTo("2.0.0");

    Files.delete(folder.resolve("a.jar"));
    Files.delete(folder.resolve("b.jar"));

    awaitChange("live 2.0.0 UNLOADED");
    assertFails(ErrorKind.UNAVAILABLE, () -> ask("live"));
  }

  @Test
  void theOldVersionServesWhileTheNewIsHalfCopiedOrBroken() throws IOException {
    Path jar = drop("a.jar", new TestJar("live"));
    davit = builder().build();
    ask("live");
    drop("older.jar", new TestJar("live").version("0.9.0"));
    byte[] next = new TestJar("live").version("2.0.0").bytes();

    for (byte[] content :
        List.of(
            new byte[0],
            Arrays.copyOf(next, next.length / 2),
            new TestJar("live").version("2.0.0").damagedBytes(),
            new TestJar("live").version("2.0.0").services("").bytes())) {
      Files.write(jar, content);
      davit.reloadPlugins();
      assertThat(ask("live")).isEqualTo("1.0.0");
      assertThat(failures()).hasSize(2);
    }

    Files.write(jar, next);
    davit.reloadPlugins();
    assertThat(ask("live")).isEqualTo("2.0.0");
    assertThat(failures()).singleElement().asString().endsWith("has the same id");
  }

  @Test
  void overwritingAJarBreaksNoRunningCall() throws IOException {
    Path jar =
        drop(
            "a.jar",
            new TestJar("live")
                .library("static String name() { return \"old\"; }")
                .members(
                    """
                @jakarta.inject.Inject io.davit.api.host.Host host;
                String late() throws Exception {
                  host.writeFile(java.nio.file.Path.of("entered"), new byte[0]);
                  while (!host.directory().resolve("go").toFile().exists()) Thread.sleep(10);
                  return Library.name() + " " + host.directory().resolve("closed").toFile().exists();
                }
                public void close() { host.writeFile(java.nio.file.Path.of("closed"), new byte[0]); }
                """)
                .answer("late()"));
    davit = builder().build();
    CompletableFuture<String> running = CompletableFuture.supplyAsync(() -> ask("live", "slow"));
    await().atMost(PATIENCE).until(() -> Files.exists(home.resolve("plugins/live/entered")));

    new TestJar("live").version("2.0.0").writeTo(jar);
    davit.reloadPlugins();
    assertThat(ask("live")).isEqualTo("2.0.0");
    Files.createFile(home.resolve("plugins/live/go"));

    assertThat(running.join()).isEqualTo("old false");
    await().atMost(PATIENCE).until(() -> Files.exists(home.resolve("plugins/live/closed")));
  }

  @Test
  void aMountStaysUpThroughAnUpgradeAndTheNewVersionTakesItDown() throws IOException {
    TestJar jar =
        new TestJar("live")
            .members(
                """
                @jakarta.inject.Inject io.davit.api.host.Host host;
                @jakarta.inject.Inject io.davit.api.host.Mounts mounts;
                void note(String step) {
                  host.writeFile(java.nio.file.Path.of(step + " " + getClass().getPackage().getImplementationVersion()), new byte[0]);
                }
                public void close() { note("closed"); }
                public java.util.Optional<Mounter> mounter() {
                  return java.util.Optional.of(new Mounter() {
                    public Staged stage(StageRequest request) {
                      note("staged");
                      mounts.mount(io.davit.api.host.MountCall.of("nfs", "server:/a", request.stagingPath()));
                      return Staged.mounted();
                    }
                    public void unstage(UnstageRequest request) { note("unstaged"); }
                  });
                }
                """);
    drop("a.jar", jar);
    FakeNode node = new FakeNode();
    davit = node.install(builder()).build();
    Path target = home.resolve("target");
    Path notes = home.resolve("plugins/live");
    davit.mount(davit.provision(VolumeSpec.builder("a", "live").build()), target);
    List<MountEntry> mounts = node.mounts().table();

    drop("a.jar", jar.version("2.0.0"));
    davit.reloadPlugins();
    await().atMost(PATIENCE).until(() -> Files.exists(notes.resolve("closed 1.0.0")));

    assertThat(node.mounts().table()).hasSize(2).isEqualTo(mounts);
    davit.unmount(target);
    assertThat(node.mounts().table()).isEmpty();
    assertThat(PrivateFiles.list(notes))
        .map(PrivateFiles::name)
        .containsExactlyInAnyOrder("staged 1.0.0", "closed 1.0.0", "unstaged 2.0.0");
  }
}
