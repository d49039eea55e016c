package io.davit.lab.careless;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.core.MountOptions;
import io.davit.lab.careless.Model.Disk;
import io.davit.lab.careless.Model.Pv;
import io.davit.lab.careless.Model.Staging;
import io.davit.lab.careless.Model.State;
import io.davit.lab.careless.Model.Target;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Mounts, writes and unmounts, at a few paths that are used again and again. */
record MountActions(Play play, Model model, Site site) {
  private static final List<String> FILES = List.of("dev1", "dev2", "dev3");
  private static final List<String> DIRECTORIES = List.of("mnt1", "mnt2", "mnt3", "mnt4", "mnt5");

  MountActions(Play play) {
    this(play, play.model, play.site);
  }

  void mount() {
    List<Pv> usable = model.volumes(Pv::isInService);
    List<Pv> troubled =
        usable.stream()
            .filter(
                volume ->
                    !volume.owned
                        || model
                            .diskOf(volume)
                            .filter(disk -> disk.lost || model.isHeld(disk))
                            .isPresent())
            .toList();
    play.anyOf(play.oneIn(2) ? troubled : usable, usable)
        .ifPresent(volume -> mount(volume, anyPath(volume), play.oneIn(3)));
  }

  private Path anyPath(Pv volume) {
    List<Path> fitting =
        (volume.medium == Medium.RAW ? FILES : DIRECTORIES).stream().map(site::target).toList();
    List<Path> free = fitting.stream().filter(path -> !model.targets.containsKey(path)).toList();
    return play.anyOf(play.oneIn(6) ? model.targets.keySet() : free)
        .orElseGet(() -> play.oneOf(fitting));
  }

  private void mount(Pv volume, Path path, boolean readOnly) {
    Optional<Disk> data = model.diskOf(volume);
    Target there = model.targets.get(path);
    boolean again = there != null && data.equals(Optional.of(there.disk()));
    if (again && !there.volume().equals(volume)) {
      // Through a twin. The manual does not say whose target it would then be.
      return;
    }
    Prediction prediction =
        new Prediction()
            .refusedIf(there != null && !again, Obstacle.TARGET_TAKEN, path)
            .refusedIf(again && there.readOnly() != readOnly, Obstacle.OTHER_ACCESS, path)
            .refusedIf(data.isEmpty(), Obstacle.NO_DATA);
    data.ifPresent(disk -> predictFrom(disk, again, readOnly, prediction));
    String what =
        "mount %s at %s%s"
            .formatted(model.describe(volume), path.getFileName(), readOnly ? " read-only" : "");
    MountOptions options = MountOptions.defaults().withReadOnly(readOnly);
    Runnable command =
        volume.state == State.BOUND
            ? () -> site.claims.mount(CreateActions.ref(volume.claim), path, options)
            : () ->
                site.csi.runtime().mount(site.csi.find(volume.name).orElseThrow(), path, options);
    if (play.attempt(what, prediction, command)) {
      mounted(new Target(path, volume, data.orElseThrow(), readOnly));
    }
  }

  private void predictFrom(Disk disk, boolean again, boolean readOnly, Prediction prediction) {
    // A removed image lives on for as long as its loop device does.
    boolean mayLiveOn = again || (disk.staging != Staging.NONE && disk.medium != Medium.DIRECTORY);
    boolean heldFileSystem = disk.medium.isFormatted() && model.isHeld(disk);
    prediction
        .refusedIf(disk.lost && !mayLiveOn, Obstacle.NO_DATA)
        .eitherIf(disk.lost, Obstacle.NO_DATA)
        .refusedIf(
            readOnly && disk.medium.isFormatted() && disk.signature.isEmpty(),
            Obstacle.BLANK_FOR_A_READER)
        .refusedIf(heldFileSystem && disk.staging == Staging.STRANDED, Obstacle.DEVICE_HELD)
        .eitherIf(heldFileSystem && disk.staging == Staging.UNSURE, Obstacle.DEVICE_HELD);
  }

  private void mounted(Target target) {
    Disk disk = target.disk();
    model.targets.put(target.path(), target);
    model.leftovers.remove(target.path());
    disk.staging = Staging.STAGED;
    play.coverage.add(disk.medium);
    if (disk.medium.isFormatted() && disk.signature.isEmpty()) {
      assertThat(Signatures.read(disk.medium, target.path())).as("a new file system").isEmpty();
      sign(target);
    }
  }

  void write() {
    // Some kernels let nobody write to a device that is mounted.
    play.anyOf(
            model.targets(
                target ->
                    !model.hasFileSystemMounted(target.disk())
                        && !target.disk().signature.isEmpty()))
        .ifPresent(
            target ->
                play.byHand(
                    "write to " + target.path().getFileName(),
                    () -> {
                      if (target.readOnly()) {
                        assertThatThrownBy(() -> sign(target), "a write to a read-only target")
                            .isInstanceOf(UncheckedIOException.class);
                      } else {
                        sign(target);
                      }
                    }));
  }

  private void sign(Target target) {
    String signature = model.newSignature(target.disk());
    Signatures.write(target.disk().medium, target.path(), signature);
    target.disk().signature = signature;
  }

  void unmount() {
    List<Path> paths = new ArrayList<>(model.targets.keySet());
    paths.addAll(model.leftovers.keySet());
    List<Path> held = paths.stream().filter(path -> model.isHeld(diskAt(path))).toList();
    Optional<Path> path =
        play.oneIn(15)
            ? Optional.of(site.target(play.oneOf(DIRECTORIES)))
            : play.anyOf(play.oneIn(2) ? held : paths, paths);
    path.ifPresent(this::unmount);
  }

  void unmount(Path path) {
    Disk disk = diskAt(path);
    String what = "unmount " + path.getFileName() + (disk == null ? "" : " (" + disk + ")");
    Runnable command = () -> site.claims.runtime().unmount(path);
    if (disk == null) {
      play.byHand(what, command);
      return;
    }
    boolean pinned = model.isPinned(path);
    boolean last = model.targetsOf(disk).stream().allMatch(target -> target.path().equals(path));
    boolean held = last && model.isHeld(disk);
    // With no mount and no record, nothing ties the path to the disk any more.
    boolean traceable = model.targets.containsKey(path) || !disk.recordLost;
    Prediction prediction =
        new Prediction()
            .refusedIf(pinned, Obstacle.TARGET_BUSY, path)
            .refusedIf(held && traceable, Obstacle.DEVICE_HELD)
            .eitherIf(held, Obstacle.DEVICE_HELD);
    if (play.attempt(what, prediction, command)) {
      model.targets.remove(path);
      model.leftovers.remove(path);
      if (last && traceable) {
        model.unstaged(disk);
      } else if (last) {
        disk.staging = Staging.UNSURE;
      }
    } else if (!pinned && disk.medium.isFormatted()) {
      // The one refusal that changes something: this holder shows once Davit's mounts are gone.
      model.targets.remove(path);
      model.leftovers.put(path, disk);
      disk.staging = Staging.STRANDED;
    }
  }

  private Disk diskAt(Path path) {
    Target target = model.targets.get(path);
    return target == null ? model.leftovers.get(path) : target.disk();
  }
}
