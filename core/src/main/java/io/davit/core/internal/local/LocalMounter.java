package io.davit.core.internal.local;

import io.davit.api.ErrorKind;
import io.davit.api.Mounter;
import io.davit.api.NodeExpandRequest;
import io.davit.api.NodeExpander;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.UnstageRequest;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import io.davit.core.internal.host.LoopDevices;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Hands a local volume to the node: its directory, or a loop device on its image. */
final class LocalMounter implements Mounter, NodeExpander {
  private final Host host;
  private final Commands commands;

  LocalMounter(Host host, Commands commands) {
    this.host = host;
    this.commands = commands;
  }

  @Override
  public void validate(Volume volume) {
    volume(volume);
  }

  @Override
  public Staged stage(StageRequest request) {
    LocalVolume volume = volume(request.volume());
    if (volume.requireFacts().isDirectory()) {
      return Staged.asDirectory(volume.directory());
    }
    if (!host.privileged()) {
      throw ErrorKind.DENIED.error(
          "mounting volume %s needs root, for its loop device", request.volume().name());
    }
    Optional<String> attached = volume.loopDevices(commands).stream().findFirst();
    // One left by a crash may be older than the image's last growth.
    attached.ifPresent(device -> commands.check("losetup", "--set-capacity", device));
    return Staged.asDevice(
        attached.map(Path::of).orElseGet(() -> LoopDevices.attach(commands, volume.image())));
  }

  @Override
  public void unstage(UnstageRequest request) {
    Optional<LocalVolume> known = request.volume().map(this::volume);
    Set<String> devices =
        new TreeSet<>(known.map(volume -> volume.loopDevices(commands)).orElse(List.of()));
    // Asking by file finds no device whose image has been removed meanwhile.
    request
        .device()
        .map(Path::toString)
        .filter(
            device ->
                !devices.contains(device)
                    && isBackedBy(device, known.map(LocalVolume::image).orElseGet(this::folder)))
        .ifPresent(devices::add);
    devices.forEach(device -> commands.check("losetup", "--detach", device));
  }

  @Override
  public void refreshSize(NodeExpandRequest request) {
    commands.check("losetup", "--set-capacity", request.device().toString());
  }

  private boolean isBackedBy(String device, Path fileOrFolder) {
    return commands
        .run(Command.of("losetup", "--noheadings", "--output", "BACK-FILE", device))
        .stdout()
        .startsWith(fileOrFolder.toString());
  }

  private LocalVolume volume(Volume volume) {
    return LocalVolume.withHandle(folder(), volume.handle());
  }

  private Path folder() {
    return LocalVolume.parent(host);
  }
}
