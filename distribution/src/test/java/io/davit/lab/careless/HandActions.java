package io.davit.lab.careless;

import io.davit.api.Sizes;
import io.davit.lab.careless.Model.Disk;
import io.davit.lab.careless.Model.Hold;
import io.davit.lab.careless.Model.Staging;
import io.davit.lab.careless.Model.Target;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What the administrator does behind Davit's back. */
record HandActions(Play play, Model model, Site site) {
  HandActions(Play play) {
    this(play, play.model, play.site);
  }

  void openDescriptor() {
    play.anyOf(model.targets(target -> !target.disk().signature.isEmpty()))
        .ifPresent(target -> play.byHand("open " + name(target), () -> open(target)));
  }

  private void open(Target target) {
    try {
      FileChannel file = FileChannel.open(Signatures.file(target.disk().medium, target.path()));
      model.holds.add(new Hold(target.disk(), Optional.of(target.path()), () -> close(file)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void mountRawTarget() {
    play.anyOf(
            model.targets(
                target ->
                    target.disk().medium == Medium.RAW
                        && !model.hasFileSystemMounted(target.disk())
                        && (target.disk().hasOwnFileSystem || !target.readOnly())))
        .ifPresent(
            target ->
                play.byHand("mount a file system from " + name(target), () -> mountFrom(target)));
  }

  private void mountFrom(Target target) {
    Disk disk = target.disk();
    if (!disk.hasOwnFileSystem) {
      String size = (Signatures.RAW_OFFSET - Sizes.MIB) / 1024 + "k";
      Shell.bash("mkfs.ext4 -q -O ^has_journal -E nodiscard %s %s".formatted(target.path(), size));
      disk.hasOwnFileSystem = true;
    }
    Path place = site.folder.resolve("by-hand").resolve(disk.label.replace('#', '-'));
    Shell.bash(
        "mount --mkdir -t ext4 -o %s %s %s"
            .formatted(target.readOnly() ? "ro" : "rw", target.path(), place));
    model.holds.add(new Hold(disk, Optional.empty(), () -> Shell.bash("umount " + place)));
  }

  void letGo() {
    play.anyOf(model.holds).ifPresent(this::letGo);
  }

  void letGo(Hold hold) {
    play.byHand(
        (hold.isFileSystem ? "unmount the file system on " : "close a descriptor on ") + hold.disk,
        hold.release);
    model.holds.remove(hold);
  }

  void unmountLazily() {
    play.anyOf(model.targets(target -> model.isPinned(target.path())), model.targets.values())
        .ifPresent(
            target -> {
              Path path = target.path();
              play.byHand("umount -l " + name(target), () -> Shell.bash("umount -l " + path));
              model.targets.remove(path);
              model.leftovers.put(path, target.disk());
              model.holds.forEach(hold -> hold.pins = hold.pins.filter(one -> !one.equals(path)));
            });
  }

  void removeData() {
    play.anyOf(model.disks.values().stream().filter(disk -> !disk.lost).toList())
        .ifPresent(
            disk -> {
              play.byHand("remove the data of " + disk, () -> remove(site.dataOf(disk)));
              disk.lost = true;
              if (disk.medium == Medium.DIRECTORY) {
                disk.signature = "";
              }
            });
  }

  /** This is how the manual says to deal with an audit's {@code unreferenced}. */
  void removeUnreferenced() {
    play.anyOf(
            model.disks.values().stream()
                .filter(disk -> model.volumesWith(disk.handle).isEmpty())
                .filter(disk -> disk.staging == Staging.NONE)
                .toList())
        .ifPresent(this::removeUnreferenced);
  }

  void removeUnreferenced(Disk disk) {
    play.byHand("remove the folder of " + disk, () -> remove(site.folderOf(disk)));
    model.disks.remove(disk.handle);
  }

  void removeNodeRecords() {
    if (model.targets.isEmpty()) {
      return;
    }
    boolean linksToo = play.oneIn(2);
    play.byHand(
        "remove the node's records" + (linksToo ? " and its links to them" : ""),
        () -> {
          remove(site.home.resolve("node"));
          if (linksToo) {
            remove(site.home.resolve("targets"));
          }
        });
    model.disks.values().forEach(disk -> disk.recordLost = disk.staging != Staging.NONE);
  }

  /** With no mount and no record left, the manual leaves a loop device to the administrator. */
  void detachOrphanedDevices() {
    for (Disk disk : model.disks.values()) {
      if (disk.recordLost && disk.medium.isFormatted() && disk.staging != Staging.STAGED) {
        List<String> mounted =
            Kernel.mountsBelow(site.folder).stream().map(Kernel.Mount::source).toList();
        Kernel.loopsBelow(site.folderOf(disk)).keySet().stream()
            .filter(device -> !mounted.contains(device))
            .forEach(device -> Shell.run("losetup", "--detach", device).ok());
      }
    }
  }

  private static void remove(Path tree) {
    Shell.run("rm", "-rf", "--one-file-system", tree.toString()).ok();
  }

  private static void close(FileChannel file) {
    try {
      file.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String name(Target target) {
    return target.path().getFileName() + " (" + target.disk() + ")";
  }
}
