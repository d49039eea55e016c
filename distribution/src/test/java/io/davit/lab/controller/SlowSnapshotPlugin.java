package io.davit.lab.controller;

import io.davit.api.CopyInProgressException;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.SnapshotRequest;
import io.davit.api.Snapshotter;
import io.davit.api.StoragePlugin;
import io.davit.api.TakeSnapshotRequest;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.UUID;

/**
 * Its snapshots are files in a folder, and stay in progress until a file "finish" appears there.
 */
public final class SlowSnapshotPlugin implements StoragePlugin, Provisioner, Snapshotter {
  private static final Parameter<String> FOLDER =
      Parameter.text("folder").required().withHelp("Where its snapshots are.");

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("slow").parameters(FOLDER).build();
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    return ProvisionResult.builder(request.name(), request.sizeBytes())
        .attribute("folder", request.parameters().get(FOLDER))
        .build();
  }

  @Override
  public void abandon(ProvisionRequest request) {}

  @Override
  public void delete(VolumeRequest request) {}

  @Override
  public Snapshot takeSnapshot(TakeSnapshotRequest request) {
    if (request.recall("file").isEmpty()) {
      request.remember("file", "cut-" + UUID.randomUUID());
    }
    String name = request.recall("file").orElseThrow();
    try {
      Files.writeString(file(request.volume(), name), "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (!Files.exists(file(request.volume(), "finish"))) {
      throw new CopyInProgressException(Sizes.MIB, Sizes.GIB);
    }
    return Snapshot.builder(name, request.volume(), Instant.EPOCH).build();
  }

  @Override
  public void abandonSnapshot(TakeSnapshotRequest request) {
    request.recall("file").ifPresent(name -> remove(request.volume(), name));
  }

  @Override
  public void deleteSnapshot(SnapshotRequest request) {
    remove(request.snapshot().source(), request.snapshot().handle());
  }

  private static void remove(Volume volume, String name) {
    try {
      Files.deleteIfExists(file(volume, name));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Path file(Volume volume, String name) {
    return Path.of(volume.attributes().get("folder"), name);
  }
}
