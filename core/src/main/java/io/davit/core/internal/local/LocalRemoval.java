package io.davit.core.internal.local;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import io.davit.api.host.MountEntry;
import io.davit.api.host.Mounts;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Removes a volume's folder. It needs no free space, and succeeds only if the data is gone. */
record LocalRemoval(
    Host host,
    Commands commands,
    Mounts mounts,
    HostFiles files,
    LocalUse use,
    StoreIdentities identities) {
  /** Run in a mount namespace of its own: succeeds if the folder $2 lies under a mount at $1. */
  private static final String LOOK_BENEATH =
      "while umount -n -l \"$1\"; do [ ! -e \"$2\" ] || exit 0; done; exit 1";

  @Inject
  LocalRemoval {}

  /**
   * Deletes a volume or a snapshot.
   *
   * @param record the volume's description, or that of the snapshot's source
   */
  void delete(LocalVolume volume, Volume record) {
    if (volume.isPresent()) {
      identities.adopt(volume.store(), record);
      remove(volume);
    } else {
      requireGone(volume);
      identities.requireKnown(volume, record);
    }
  }

  /** Removes what a provision or a delete that was cut short has left, and refuses data. */
  void clearForCreation(LocalVolume volume) {
    if (volume.hasUnrecordedData(commands)) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "%s holds data but no %s: restore that file, or move the folder away",
          volume.folder(), volume.factsFile().getFileName());
    }
    if (volume.isPresent()) {
      remove(volume);
    }
  }

  void remove(LocalVolume volume) {
    use.requireUnused(volume);
    try {
      requireNoLinks(volume);
      volume.markDeleting();
    } catch (IOException e) {
      throw files.failure("remove", volume.folder(), e);
    }
    List.of(volume.directory(), volume.image(), volume.folder()).forEach(files::removeTree);
    if (volume.isPresent()) {
      throw ErrorKind.FAILED.error(
          "%s is still there after it was removed: delete the volume again", volume.folder());
    }
  }

  /** Fails if a folder that is not there may only be out of sight. */
  private void requireGone(LocalVolume volume) {
    Path parent = volume.store().folder();
    for (Path target : mountsOver(volume.store())) {
      if (!Files.isDirectory(parent) || hides(target, volume)) {
        throw ErrorKind.UNAVAILABLE.error(
            "the mount at %s hides the volume's folder, %s: unmount it first",
            target, volume.folder());
      }
    }
    if (!Files.isDirectory(parent)) {
      throw ErrorKind.UNAVAILABLE.error(
          "there is no %s, so the volume may be in another home or on a disk that is not mounted:"
              + " if its data is gone for good, create that folder",
          parent);
    }
  }

  /** Returns the mounts between the volumes and the home, or the root. One may be their disk. */
  private List<Path> mountsOver(LocalStore store) {
    int depth = store.path().isPresent() ? 0 : host.directory().getNameCount() - 2;
    return mounts.table().stream()
        .map(MountEntry::target)
        .filter(target -> store.folder().startsWith(target) && target.getNameCount() > depth)
        .distinct()
        .toList();
  }

  private boolean hides(Path target, LocalVolume volume) {
    Command look =
        Command.of("unshare", "--mount", "--propagation", "private", "sh", "-c", LOOK_BENEATH)
            .withArguments("sh", target.toString(), volume.folder().toString());
    return host.privileged() && commands.has("unshare") && commands.run(look).succeeded();
  }

  /** Links are never followed, so data that was moved away and linked back would stay. */
  private static void requireNoLinks(LocalVolume volume) throws IOException {
    for (Path path : List.of(volume.folder(), volume.directory(), volume.image())) {
      if (Files.isSymbolicLink(path) && Files.exists(path)) {
        throw ErrorKind.FAILED.error(
            "%s is a link to %s, which Davit does not delete: remove that, or the link, first",
            path, Files.readSymbolicLink(path));
      }
    }
  }
}
