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
import io.davit.api.host.LoopDevices;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Hands a local volume to the node: its directory, or a loop device on its image. */
final class LocalMounter implements Mounter, NodeExpander {
  private static final Pattern IMAGE_ON_A_PATH =
      Pattern.compile(
          "((?:/.*)?/"
              + LocalStore.FOLDER_PREFIX
              + LocalStore.ID
              + "/[^/]+/disk\\.img)(?: \\(deleted\\))?");

  private final Host host;
  private final Commands commands;
  private final LoopDevices loops;
  private final LocalStores stores;
  private final LocalPaths paths;

  @Inject
  LocalMounter(
      Host host, Commands commands, LoopDevices loops, LocalStores stores, LocalPaths paths) {
    this.host = host;
    this.commands = commands;
    this.loops = loops;
    this.stores = stores;
    this.paths = paths;
  }

  @Override
  public void validate(Volume volume) {
    stores.described(volume).store().path().ifPresent(paths::requireAllowed);
  }

  /** The home's path is known only on the volume's node. */
  @Override
  public Optional<String> location(Volume volume) {
    return Optional.of(stores.described(volume).store().path().map(Path::toString).orElse("home"));
  }

  @Override
  public Staged stage(StageRequest request) {
    LocalVolume volume = stores.volume(request.volume());
    LocalFacts facts = volume.requireFacts();
    stores.seen(volume.store());
    if (facts.isDirectory()) {
      return Staged.asDirectory(volume.directory());
    }
    if (!host.privileged()) {
      throw ErrorKind.DENIED.error(
          "mounting volume %s needs root, for its loop device", request.volume().name());
    }
    return Staged.asDevice(loops.attach(volume.image()));
  }

  @Override
  public void unstage(UnstageRequest request) {
    Optional<Path> image = request.volume().map(stores::described).map(LocalVolume::image);
    // A crash may have kept the device out of the node's record.
    image.ifPresent(loops::detachAll);
    // Asking by file finds no device whose image has been removed meanwhile.
    request
        .device()
        .ifPresent(
            device -> {
              loops.detachIfOn(device, image.orElseGet(this::folder));
              imageOnAPath(device)
                  .filter(
                      shown -> image.stream().allMatch(own -> own.endsWith(fromStoreDown(shown))))
                  .ifPresent(shown -> loops.detachIfOn(device, shown));
            });
  }

  /** Asks the kernel, since the path may be unknown here, or its disk mounted elsewhere by now. */
  private Optional<Path> imageOnAPath(Path device) {
    Command ask = Command.of("losetup", "--noheadings", "--output", "BACK-FILE", device.toString());
    Matcher file = IMAGE_ON_A_PATH.matcher(commands.run(ask).stdout().strip());
    return file.matches() ? Optional.of(Path.of(file.group(1))) : Optional.empty();
  }

  private static Path fromStoreDown(Path image) {
    return image.subpath(image.getNameCount() - 3, image.getNameCount());
  }

  @Override
  public void refreshSize(NodeExpandRequest request) {
    loops.refreshSize(request.device());
  }

  private Path folder() {
    return LocalVolume.parent(host);
  }
}
