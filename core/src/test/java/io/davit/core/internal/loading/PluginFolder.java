package io.davit.core.internal.loading;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.DavitListener;
import io.davit.core.PluginStatus;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A plugins folder and a runtime on it. */
abstract class PluginFolder {
  static final Duration PATIENCE = Duration.ofSeconds(40);

  @TempDir Path folder;
  @TempDir Path home;
  final List<String> changes = new CopyOnWriteArrayList<>();
  Davit davit;

  DavitBuilder builder() {
    return Davit.builder()
        .home(home)
        .plugins(folder)
        .listener(
            new DavitListener() {
              @Override
              public void pluginChanged(PluginStatus plugin) {
                changes.add(plugin.id() + " " + plugin.version() + " " + plugin.state());
              }
            });
  }

  Path drop(String name, TestJar jar) throws IOException {
    return jar.writeTo(folder.resolve(name));
  }

  String ask(String plugin) {
    return ask(plugin, "a");
  }

  String ask(String plugin, String volume) {
    return davit.provision(VolumeSpec.builder(volume, plugin).build()).requiredAttribute("answer");
  }

  void awaitChange(String change) {
    await().atMost(PATIENCE).until(() -> changes.contains(change));
  }

  List<String> failures() {
    return davit.plugins().stream().flatMap(status -> status.failure().stream()).toList();
  }

  @AfterEach
  void close() {
    davit.close();
    assertThat(PrivateFiles.list(home.resolve("loaded"))).as("copies of jars").isEmpty();
  }
}
