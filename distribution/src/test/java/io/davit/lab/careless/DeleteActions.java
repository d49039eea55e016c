package io.davit.lab.careless;

import io.davit.lab.careless.Model.Claim;
import io.davit.lab.careless.Model.Disk;
import io.davit.lab.careless.Model.Pv;
import io.davit.lab.careless.Model.Staging;
import io.davit.lab.careless.Model.State;
import io.davit.lab.careless.Model.Target;
import java.util.List;
import java.util.function.Consumer;

/** Deletes and forgets objects, in use or not. */
record DeleteActions(Play play, Model model, Site site) {
  DeleteActions(Play play) {
    this(play, play.model, play.site);
  }

  void deleteClass() {
    play.anyOf(model.classes.keySet()).ifPresent(this::deleteClass);
  }

  void deleteClass(String name) {
    play.byHand("delete class " + name, () -> site.claims.deleteClass(name));
    model.classes.remove(name);
  }

  void deleteClaim() {
    play.anyOf(model.claims.values()).ifPresent(this::deleteClaim);
  }

  void deleteClaim(Claim claim) {
    Pv volume = claim.volume();
    Runnable command = () -> site.claims.deleteClaim(CreateActions.ref(claim.name()));
    if (attempt("delete", volume, volume.owned && !volume.retain, false, command)) {
      model.claims.remove(claim.name());
      volume.state = State.RELEASED;
      if (!volume.retain) {
        model.volumes.remove(volume.name);
      }
    }
  }

  void deleteVolume() {
    withAnyVolume(this::deleteVolume);
  }

  void deleteVolume(Pv volume) {
    boolean claimed = volume.state == State.BOUND;
    boolean destroys = volume.owned && !volume.retain;
    remove("delete the volume of", volume, destroys, claimed, site.claims::deleteVolume);
  }

  void forgetVolume() {
    withAnyVolume(
        volume ->
            remove(
                "forget the volume of",
                volume,
                false,
                volume.state == State.BOUND,
                site.claims::forgetVolume));
  }

  /** A CSI client knows no reclaim policy, and may touch nothing that names a claim. */
  void csiDelete() {
    withAnyVolume(
        volume ->
            remove(
                "CSI delete",
                volume,
                volume.owned,
                !volume.claim.isEmpty(),
                name -> site.csi.delete(site.csi.runtime(), name)));
  }

  private void withAnyVolume(Consumer<Pv> action) {
    List<Pv> withTwins = model.volumes(volume -> volume.owned && !model.twinsOf(volume).isEmpty());
    List<Pv> unbound = model.volumes(volume -> volume.state != State.BOUND);
    play.anyOf(withTwins.isEmpty() ? unbound : withTwins, model.volumes.values()).ifPresent(action);
  }

  private void remove(
      String verb, Pv volume, boolean destroys, boolean claimed, Consumer<String> command) {
    if (attempt(verb, volume, destroys, claimed, () -> command.accept(volume.name))) {
      model.volumes.remove(volume.name);
    }
  }

  private boolean attempt(
      String verb, Pv volume, boolean destroys, boolean claimed, Runnable command) {
    Prediction prediction =
        new Prediction()
            .refusedIf(claimed, Obstacle.CLAIMED, "default/" + volume.claim)
            .refusedBy(destroys ? model.twinsOf(volume) : List.of(), Obstacle.TWIN);
    model.diskOf(volume).ifPresent(disk -> predictFrom(disk, volume, destroys, prediction));
    boolean done = play.attempt(verb + " " + model.describe(volume), prediction, command);
    for (Disk disk : model.diskOf(volume).stream().toList()) {
      if (done && destroys) {
        model.unstaged(disk);
        model.disks.remove(disk.handle);
      } else if (disk.staging == Staging.STAGED && model.targetsOf(disk).isEmpty()) {
        disk.staging = Staging.UNSURE;
      }
    }
    return done;
  }

  private void predictFrom(Disk disk, Pv volume, boolean destroys, Prediction prediction) {
    List<Target> targets = model.targetsOf(disk);
    boolean mounted = targets.stream().anyMatch(target -> target.volume().equals(volume));
    // With its image and its record both gone, nothing ties a loop device to the volume.
    boolean traceable = !disk.lost || !disk.recordLost;
    prediction
        .refusedIf(
            mounted || (destroys && !targets.isEmpty()),
            Obstacle.MOUNTED,
            targets.stream().map(Target::path).toArray())
        .refusedIf(
            destroys && targets.isEmpty() && model.isHeld(disk) && traceable, Obstacle.DEVICE_HELD)
        // The manual leaves open whether a twin's mount counts, or one that was unmounted by hand.
        .eitherIf(
            (!mounted && !targets.isEmpty())
                || (targets.isEmpty()
                    && (model.leftovers.containsValue(disk) || model.isHeld(disk))),
            Obstacle.MOUNTED);
  }
}
