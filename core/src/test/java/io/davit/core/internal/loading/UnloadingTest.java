package io.davit.core.internal.loading;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.inject.Key;
import io.davit.core.GuiceModules;
import io.davit.core.internal.support.PrivateFiles;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class UnloadingTest extends PluginFolder {
  /** It does all that is known to pin a loader or keep a jar open. */
  private static final String CLINGING =
      """
      static final ThreadLocal<Object> LEFT = new ThreadLocal<>();
      @jakarta.inject.Inject io.davit.api.host.Commands commands;
      @jakarta.inject.Inject io.davit.api.host.Http http;
      @jakarta.inject.Inject Sample(java.util.function.Consumer<ClassLoader> loaders) { loaders.accept(getClass().getClassLoader()); }
      String work() throws Exception {
        record Linked(String text) {}
        LEFT.set(new Linked("" + new Linked("").hashCode()));
        getClass().getResource("Library.class").openStream().close();
        commands.check("true");
        try (java.io.InputStream in = getClass().getResourceAsStream("/version")) { return new String(in.readAllBytes()); }
      }
      """;

  private static final String WITH_EVERYTHING =
      """
      public static class Main extends org.pf4j.Plugin {}
      public static class Wiring extends com.google.inject.AbstractModule {
        @com.google.inject.Provides @jakarta.inject.Singleton Library library() { return new Library(); }
      }
      @jakarta.inject.Inject void more(Library l, Main m, io.micrometer.core.instrument.MeterRegistry meters, io.fabric8.kubernetes.client.KubernetesClient c) {
        meters.gauge("own", this, plugin -> 1);
        meters.counter("starts").increment();
      }
      """;

  private final List<WeakReference<ClassLoader>> loaders = new CopyOnWriteArrayList<>();

  private static TestJar clinging() {
    return new TestJar("live").members(CLINGING).answer("work()");
  }

  static Stream<Arguments> packagings() {
    return Stream.of(
        arguments("a.jar", "a manifest and a services file", clinging()),
        arguments("a.jar", "properties and @Extension", clinging().withProperties().asExtension()),
        arguments("a.zip", "a manifest and @Extension", clinging().asExtension()),
        arguments("a", "properties and a services file", clinging().withProperties()),
        arguments(
            "a.zip",
            "a Plugin-Class, a module and the host's libraries",
            clinging()
                .withProperties()
                .members(CLINGING + WITH_EVERYTHING)
                .manifest("Plugin-Class", "sample.Sample$Main")
                .manifest("Davit-Module", "sample.Sample$Wiring")
                .manifest("Davit-Uses", "kubernetes, micrometer")));
  }

  @ParameterizedTest(name = "{0} with {1}")
  @MethodSource("packagings")
  void fiftyUpgradesUnderConstantCallsFailNoneAndLeakNothing(
      String name, String description, TestJar plugin) throws Exception {
    drop(name, versioned(plugin, 0));
    Consumer<ClassLoader> tracker = loader -> loaders.add(new WeakReference<>(loader));
    davit =
        GuiceModules.install(
                builder().offer(MeterRegistry.class, new SimpleMeterRegistry()),
                binder -> binder.bind(new Key<Consumer<ClassLoader>>() {}).toInstance(tracker))
            .build();

    upgradeUnderCalls(name, plugin);

    assertThat(loaders).as(description).hasSize(51);
    awaitOnly(1);
    TestJar.remove(folder.resolve(name));
    davit.reloadPlugins();
    awaitChange("live 1.0.50 UNLOADED");
    awaitOnly(0);
  }

  private static TestJar versioned(TestJar plugin, int patch) {
    return plugin.version("1.0." + patch).entry("version", ("1.0." + patch).getBytes(UTF_8));
  }

  private void upgradeUnderCalls(String name, TestJar plugin) throws IOException {
    AtomicBoolean upgrading = new AtomicBoolean(true);
    Set<String> versionsSeen = ConcurrentHashMap.newKeySet();
    List<CompletableFuture<Void>> callers =
        Stream.of("x", "y")
            .map(
                volume ->
                    CompletableFuture.runAsync(
                        () -> {
                          while (upgrading.get()) {
                            versionsSeen.add(ask("live", volume));
                          }
                        },
                        work -> new Thread(work).start()))
            .toList();
    try {
      for (int round = 0; round <= 50; round++) {
        if (round > 0) {
          drop(name, versioned(plugin, round));
          davit.reloadPlugins();
        }
        String version = "1.0." + round;
        await()
            .pollInterval(Duration.ofMillis(2))
            .atMost(PATIENCE)
            .until(
                () ->
                    versionsSeen.contains(version)
                        || callers.stream().anyMatch(CompletableFuture::isDone));
      }
    } finally {
      upgrading.set(false);
    }
    callers.forEach(CompletableFuture::join);
  }

  /** Each packaging above has one jar, which a loaded plugin keeps open. */
  private void awaitOnly(int plugins) {
    await()
        .atMost(PATIENCE)
        .untilAsserted(
            () -> {
              System.gc();
              assertThat(loaders.stream().filter(loader -> !loader.refersTo(null)))
                  .as("class loaders")
                  .hasSize(plugins);
              assertThat(openFiles())
                  .as("open files")
                  .hasSize(1 + plugins)
                  .contains(home.toRealPath().resolve("locks"));
              assertThat(PrivateFiles.list(home.resolve("loaded")))
                  .flatMap(PrivateFiles::list)
                  .as("copies")
                  .hasSize(plugins);
              assertThat(
                      Thread.getAllStackTraces().keySet().stream()
                          .filter(thread -> thread.getName().startsWith("davit-live-")))
                  .as("threads")
                  .hasSizeLessThanOrEqualTo(7 * plugins);
            });
  }

  /** Returns one entry for each descriptor, so that a file that is open twice counts twice. */
  private List<Path> openFiles() throws IOException {
    List<Path> files = new ArrayList<>();
    for (Path descriptor : PrivateFiles.list(Path.of("/proc/self/fd"))) {
      try {
        files.add(Files.readSymbolicLink(descriptor));
      } catch (IOException closedMeanwhile) {
        // It is no longer open, then.
      }
    }
    List<Path> ours = List.of(home.toRealPath(), folder.toRealPath());
    files.removeIf(file -> ours.stream().noneMatch(file::startsWith));
    return files;
  }
}
