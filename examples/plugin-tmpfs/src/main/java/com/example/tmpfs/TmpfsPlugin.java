package com.example.tmpfs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.FsGroupPolicy;
import io.davit.api.Mounter;
import io.davit.api.Names;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Sizes;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import io.davit.api.host.MountCall;
import io.davit.api.host.Mounts;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.NullMarked;

/** Scratch volumes in a node's memory. Their files last until the last unmount. */
@NullMarked
public final class TmpfsPlugin implements StoragePlugin, Provisioner, Mounter {
  private static final Parameter<String> MODE =
      Parameter.choice("mode", "0755", "0770", "1777")
          .withDefault("1777")
          .withHelp("The permissions of the volume's top directory.");

  private final Host host;
  private final Mounts mounts;

  @Inject
  TmpfsPlugin(Host host, Mounts mounts) {
    this.host = host;
    this.mounts = mounts;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("tmpfs")
        .description("Scratch volumes in memory.")
        .fsGroupPolicy(FsGroupPolicy.OWNERSHIP)
        .parameters(MODE)
        .build();
  }

  @Override
  public boolean isNameTaken(ProvisionRequest request) {
    return Files.exists(file(handle(request)));
  }

  @Override
  public ProvisionResult provision(ProvisionRequest request) {
    // A file with the size stands for the back end: asking again must find the first volume.
    String handle = handle(request);
    if (!Files.exists(file(handle))) {
      long size = request.sizeBytes(Sizes.MIB, Sizes.MIB);
      host.writeFile(file(handle), Long.toString(size).getBytes(UTF_8));
    }
    try {
      String size = Files.readString(file(handle));
      return ProvisionResult.builder(handle, Long.parseLong(size))
          .attribute("size", size)
          .attribute("mode", request.parameters().get(MODE))
          .build();
    } catch (IOException e) {
      throw ErrorKind.UNAVAILABLE.error("cannot read %s", file(handle)).withCause(e);
    }
  }

  @Override
  public void abandon(ProvisionRequest request) {
    remove(handle(request));
  }

  @Override
  public void delete(VolumeRequest request) {
    remove(request.volume().handle());
  }

  @Override
  public Staged stage(StageRequest request) {
    // This may run on another machine, so all it needs comes from the volume.
    Volume volume = request.volume();
    mounts.mount(
        MountCall.of("tmpfs", "tmpfs", request.stagingPath())
            .withOptions(request.mountOptions())
            .withOptions("size=" + volume.requiredAttribute("size"))
            .withDefaultOptions("mode=" + volume.requiredAttribute("mode")));
    return Staged.mounted();
  }

  private static String handle(ProvisionRequest request) {
    return "v1:" + Names.safe(request.name(), 100);
  }

  private Path file(String handle) {
    return host.directory().resolve(Names.digest(handle, 32));
  }

  private void remove(String handle) {
    try {
      Files.deleteIfExists(file(handle));
    } catch (IOException e) {
      throw ErrorKind.FAILED.error("cannot remove %s", file(handle)).withCause(e);
    }
  }
}
