package io.davit.core.internal.controller;

import io.davit.api.AccessMode;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import jakarta.inject.Inject;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * A node-local plugin that keeps a file for each volume. It picks the file's name at random, so a
 * choice that was not remembered leaks one.
 */
public final class ShelfPlugin implements StoragePlugin, Provisioner {
  static final String DRIVER = "shelf.davit.io";

  /** By a plugin's folder: what hears of each step once it is done. */
  static final Map<Path, Consumer<String>> STEPS = new ConcurrentHashMap<>();

  private final Host host;

  @Inject
  ShelfPlugin(Host host) {
    this.host = host;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("shelf")
        .nodeLocal(true)
        .accessModes(AccessMode.READ_WRITE_ONCE)
        .parameters(Parameter.secret("key"))
        .build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    step("enter", () -> {});
    String slot = request.recall("slot").orElseGet(() -> UUID.randomUUID().toString());
    request.remember("slot", slot);
    step("draft", () -> Files.writeString(file(slot + ".part"), request.name()));
    step(
        "finish",
        () -> Files.move(file(slot + ".part"), file(slot), StandardCopyOption.ATOMIC_MOVE));
    return ProvisionResult.builder(slot, request.sizeBytes())
        .attribute("installation", host.installationId())
        .build();
  }

  @Override
  public void abandon(ProvisionRequest request) {
    request.recall("slot").ifPresent(this::remove);
  }

  @Override
  public void delete(VolumeRequest request) {
    remove(request.volume().handle());
  }

  private void remove(String slot) {
    step("remove draft", () -> Files.deleteIfExists(file(slot + ".part")));
    step("remove", () -> Files.deleteIfExists(file(slot)));
  }

  private Path file(String name) throws IOException {
    return Files.createDirectories(host.directory()).resolve(name);
  }

  private interface Step {
    void run() throws IOException;
  }

  private void step(String name, Step step) {
    try {
      step.run();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    STEPS.getOrDefault(host.directory(), any -> {}).accept(name);
  }
}
