package io.davit.core.internal.local;

import io.davit.api.ErrorKind;
import io.davit.api.Mounter;
import io.davit.api.NodeExpandRequest;
import io.davit.api.NodeExpander;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.UnstageRequest;
import io.davit.api.Volume;
import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import io.davit.core.internal.host.LoopDevices;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Hands a local volume to the node: its directory, or a loop device on its image. */
final class LocalMounter implements Mounter, NodeExpander {
  private final Host host;
  private final Commands commands;
  private final LocalDisk disk;

  LocalMounter(Host host, Commands commands, LocalDisk disk) {
    this.host = host;
    this.commands = commands;
    this.disk = disk;
  }

  @Override
  public void validate(Volume volume) {
    volume(volume);
  }

  @Override
  public Staged stage(StageRequest request) {
    LocalVolume volume = volume(request.volume());
    disk.requireMounted();
    LocalVolume.Facts facts = volume.requireFacts();
    disk.remember();
    if (facts.isDirectory()) {
      return Staged.asDirectory(volume.directory());
    }
    if (!host.privileged()) {
      throw ErrorKind.DENIED.error(
          "mounting volume %s needs root, for its loop device", request.volume().name());
    }
    List<String> attached = volume.loopDevices(commands);
    if (attached.isEmpty()) {
      return Staged.asDevice(LoopDevices.attach(commands, volume.image()));
    }
    // A device that is waiting to be detached would pass to another volume behind our back.
    Path device =
        LoopDevices.lastingOn(commands, volume.image(), false).stream()
            .findFirst()
            .orElseThrow(
                () ->
                    ErrorKind.IN_USE.error(
                        "volume %s is in use through %s: end what holds that device",
                        request.volume().name(), attached.get(0)));
    // One left by a crash may be older than the image's last growth.
    commands.check("losetup", "--set-capacity", device.toString());
    return Staged.asDevice(device);
  }

  @Override
  public void unstage(UnstageRequest request) {
    Optional<Path> image = request.volume().map(this::volume).map(LocalVolume::image);
    Set<Path> devices = new TreeSet<>();
    // A crash may have kept the device out of the node's record.
    image
        .filter(Files::exists)
        .ifPresent(file -> devices.addAll(LoopDevices.lastingOn(commands, file, false)));
    // Asking by file finds no device whose image has been removed meanwhile.
    request
        .device()
        .filter(
            device ->
                !devices.contains(device) && isBackedBy(device, image.orElseGet(this::folder)))
        .ifPresent(devices::add);
    devices.forEach(device -> LoopDevices.detach(commands, request, device));
  }

  @Override
  public void refreshSize(NodeExpandRequest request) {
    commands.check("losetup", "--set-capacity", request.device().toString());
  }

  private boolean isBackedBy(Path device, Path fileOrFolder) {
    return LoopDevices.backingFile(commands, device)
        .filter(file -> file.startsWith(fileOrFolder.toString()))
        .isPresent();
  }

  private LocalVolume volume(Volume volume) {
    return LocalVolume.withHandle(folder(), volume.handle());
  }

  private Path folder() {
    return LocalVolume.parent(host);
  }
}
