package io.davit.lab.careless;

import static io.davit.lab.careless.CreateActions.ref;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.core.MountOptions;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveProgress;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.RollbackOptions;
import io.davit.lab.careless.Model.Claim;
import io.davit.lab.careless.Model.Content;
import io.davit.lab.careless.Model.Disk;
import io.davit.lab.careless.Model.Pv;
import io.davit.lab.careless.Model.State;
import io.davit.lab.careless.Model.StorageClass;
import java.nio.file.Path;
import java.util.Optional;

/** Moves claims to other classes and media. Each move is ended within its step. */
record MoveActions(Play play, Model model, Site site) {
  private static final MoveListener QUIET = new MoveListener() {};

  MoveActions(Play play) {
    this(play, play.model, play.site);
  }

  void move() {
    play.anyOf(model.claims.values().stream().filter(this::isSound).toList()).ifPresent(this::move);
  }

  private void move(Claim claim) {
    Pv old = claim.volume();
    String from = site.export(old.name).at("/spec/storageClassName").asText();
    Optional<StorageClass> to =
        play.anyOf(
            model.classes.values().stream()
                .filter(one -> !one.name().equals(from) && one.medium().mode() == old.medium.mode())
                .toList());
    if (to.isEmpty()) {
      return;
    }
    long size = Math.max(old.size, to.get().medium().firstSize);
    MoveRequest request =
        MoveRequest.to(to.get().name()).sizeBytes(size).verify(play.oneIn(2)).build();
    String what = "move %s to %s, ".formatted(model.describe(old), to.get());
    Disk disk = model.diskOf(old).orElseThrow();
    // Applying the claim again may have finished the growth.
    if (old.grewInPart && isBlockedByGrowth(claim, request)) {
      play.byHand(
          what + "which its growth forbids",
          () ->
              assertThatThrownBy(() -> site.claims.moves().apply(ref(claim.name()), request, QUIET))
                  .hasMessageContaining("run: davit expand"));
      return;
    }
    if (!model.targetsOf(disk).isEmpty()) {
      play.byHand(what + "interrupt its wait, and roll back", () -> giveUp(claim, request));
      return;
    }
    if (new SnapshotActions(play).isInUse(disk)) {
      return;
    }
    play.byHand(what + "and", () -> site.claims.moves().apply(ref(claim.name()), request, QUIET));
    Content content = new Content(to.get().medium(), size, disk.signature, disk.hasOwnFileSystem);
    Pv fresh = new SnapshotActions(play).addCopy(claim.name(), content, size, to.get().flags());
    boolean retainedByClass = model.classes.containsKey(from) && model.classes.get(from).retain();
    fresh.retain = to.get().retain() || (old.retain && !retainedByClass);
    if (play.oneIn(3)) {
      rollBack(claim, fresh);
      model.claims.put(claim.name(), new Claim(claim.name(), from, old));
    } else {
      play.byHand("finish", () -> site.claims.moves().finish(ref(claim.name()), QUIET));
      model.claims.put(claim.name(), new Claim(claim.name(), to.get().name(), fresh));
      release(old);
    }
  }

  private boolean isBlockedByGrowth(Claim claim, MoveRequest request) {
    return site.claims.moves().plan(ref(claim.name()), request).reasons().stream()
        .anyMatch(reason -> reason.contains("its growth is unfinished"));
  }

  private void giveUp(Claim claim, MoveRequest request) {
    MoveListener impatient =
        new MoveListener() {
          @Override
          public void progress(MoveProgress progress) {
            if (progress.phase() == MovePhase.STOPPING) {
              Path place = site.folder.resolve("by-hand/late");
              MountOptions reading = MountOptions.defaults().withReadOnly(true);
              assertThatThrownBy(() -> site.claims.mount(ref(claim.name()), place, reading))
                  .hasMessageContaining("takes no new users");
              Thread.currentThread().interrupt();
            }
          }
        };
    assertThatThrownBy(() -> site.claims.moves().apply(ref(claim.name()), request, impatient))
        .hasMessageContaining("is still on its old volume");
    assertThat(Thread.interrupted()).isTrue();
    site.claims.moves().rollBack(ref(claim.name()), RollbackOptions.defaults(), QUIET);
  }

  /** Force is given only if the look at the new volume has mounted it for writing. */
  private void rollBack(Claim claim, Pv fresh) {
    RollbackOptions gently = RollbackOptions.defaults();
    boolean written = fresh.medium.isFormatted();
    if (written) {
      assertThatThrownBy(() -> site.claims.moves().rollBack(ref(claim.name()), gently, QUIET))
          .hasMessageContaining("--force");
    }
    play.byHand(
        "roll back",
        () -> site.claims.moves().rollBack(ref(claim.name()), gently.withForce(written), QUIET));
    release(fresh);
  }

  private void release(Pv volume) {
    volume.state = State.RELEASED;
    if (!volume.retain) {
      model.volumes.remove(volume.name);
      model.disks.remove(volume.handle);
    }
  }

  /**
   * Whether a damaged or shared volume can be mounted and deleted is the subject of other steps.
   */
  private boolean isSound(Claim claim) {
    Pv volume = claim.volume();
    return volume.owned
        && model.twinsOf(volume).isEmpty()
        && model
            .diskOf(volume)
            .filter(
                disk ->
                    !disk.lost
                        && !disk.recordLost
                        && !disk.signature.isEmpty()
                        && disk.size == volume.size)
            .isPresent();
  }
}
