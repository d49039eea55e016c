package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.InputException;
import io.davit.core.internal.lifecycle.DeleteGuard;
import io.davit.core.internal.moving.MoveStep;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.RollbackOptions;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finishes moves and rolls them back. Its caller holds the {@link MoveLock}. */
final class MoveEnding {
  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final MoveListener listener;
  private final CatalogReclaimer reclaimer;

  MoveEnding(CatalogVolumes volumes, MoveListener listener) {
    this.volumes = volumes;
    this.listener = listener;
    catalog = volumes.catalog();
    reclaimer =
        new CatalogReclaimer(
            volumes,
            new ClaimsListener() {
              @Override
              public void changed(String line) {
                listener.changed(line);
              }

              @Override
              public void notice(String line) {
                listener.notice(line);
              }
            });
  }

  /** Returns why a move's gate is closed, for those whom it turns away. */
  static String reason(StoredMove move) {
    return "the move of claim %s to class %s: let that end. If it was cut short, davit doctor says how to go on"
        .formatted(move.claim(), move.toClass());
  }

  static String stillUsed(List<String> users, Duration timeout) {
    return "after %d s it is still used by %s"
        .formatted(timeout.toSeconds(), String.join(", ", users));
  }

  void finish(StoredMove move) {
    if (catalog.moves.claimOf(move).isPresent() && move.phase() != MovePhase.FINISHING) {
      try {
        requireOldVolumeCanGo(move);
      } catch (StorageException refusal) {
        throw new InputException(refusal.in("the move cannot be finished"));
      }
    }
    end(move);
  }

  void rollBack(StoredMove move, RollbackOptions options) {
    if (catalog.moves.claimOf(move).isEmpty() || !move.swapped()) {
      end(move);
      return;
    }
    requireWayBack(move, options);
    StoredMove stopping = catalog.moves.advance(move.at(MovePhase.ROLLING_BACK));
    StoredMove back;
    try {
      back = swapBack(stopping, options);
    } catch (StorageException failure) {
      boolean interrupted = Thread.interrupted();
      try {
        VolumeGate.ofMove(volumes, move.newVolume()).open();
        catalog.moves.advance(move.at(MovePhase.MOVED));
      } finally {
        if (interrupted) {
          Thread.currentThread().interrupt();
        }
      }
      if (catalog.moves.claimOf(move).isEmpty()) {
        end(move);
        return;
      }
      throw failure instanceof InputException
          ? failure
          : failure.in(Key.claim(move.claim()) + " stays on its new volume");
    }
    listener.changed(
        "%s is bound to %s again".formatted(Key.claim(move.claim()), move.oldVolume()));
    end(back);
  }

  /** Gives up the spare volume, and also the other one if the claim's deletion has begun. */
  void end(StoredMove begun) {
    StoredMove move = begun.isEnding() ? begun : catalog.moves.advance(begun.at(begun.ending()));
    VolumeGate.ofMove(volumes, move.current()).remove();
    new Transfers(volumes, listener::notice).clearLeftovers();
    try {
      volumes.whileLocked(
          Key.volume(move.spare()), () -> reclaimer.giveUp(move.spare(), move.claimUid()));
    } catch (StorageException failure) {
      throw failure.in(
          "%s is not deleted yet; later, run: davit move %s %s"
              .formatted(
                  Key.volume(move.spare()),
                  move.claim(),
                  move.swapped() ? "--finish" : "--rollback"));
    } finally {
      VolumeGate.ofMove(volumes, move.spare()).remove();
      reclaimer.resumeDelete(move.claim(), move.claimUid());
    }
    catalog.moves.remove(move);
    listener.changed(
        "the move of %s is %s"
            .formatted(Key.claim(move.claim()), move.swapped() ? "finished" : "rolled back"));
  }

  /** Waits for the users of the claim's present volume, and returns those that are left. */
  List<String> awaitUsers(StoredMove move, Duration timeout, Runnable stillWanted) {
    Set<String> told = new HashSet<>();
    Transfers transfers = new Transfers(volumes, notice -> {});
    return VolumeGate.ofMove(volumes, move.current())
        .awaitUsers(
            stored(move.current()),
            timeout,
            user -> {
              stillWanted.run();
              // The user may be an export that was killed.
              transfers.clearLeftovers();
              if (told.add(user)) {
                listener.notice(
                    "%s takes no new users, and waits for %s to end"
                        .formatted(Key.claim(move.claim()), user));
                listener.progress(
                    MoveStep.of(move.claim(), move.phase(), "waiting for " + user + " to end"));
              }
            });
  }

  /** Gives the claim the volume that the move names, in the caller's transaction. */
  StoredMove rebind(StoredMove move) {
    catalog.editVolume(move.current(), volume -> Statuses.setPhase(volume, Phase.BOUND));
    catalog.editVolume(move.spare(), volume -> Statuses.setPhase(volume, Phase.RELEASED));
    catalog.editClaim(
        move.claim(),
        claim -> {
          Statuses.setBound(claim, stored(move.current()));
          MoveMark.add(claim, move.spare());
        });
    return catalog.moves.advance(move);
  }

  /** The old volume stays shut after the swap, unless other volume objects have its data too. */
  void letTwinsIn(StoredMove move) {
    if (!volumes.search().twinsOf(stored(move.oldVolume())).isEmpty()) {
      VolumeGate.ofMove(volumes, move.oldVolume()).open();
    }
  }

  ClaimObject liveClaim(StoredMove move) {
    return catalog
        .moves
        .claimOf(move)
        .orElseThrow(
            () ->
                ErrorKind.NOT_FOUND.error(
                    "%s was deleted during its move", Key.claim(move.claim())));
  }

  VolumeObject stored(String name) {
    return catalog.volume(name).orElseThrow(() -> CatalogVolumes.missing(Key.volume(name)));
  }

  private void requireOldVolumeCanGo(StoredMove move) {
    if (!move.swapped()) {
      throw ErrorKind.BUSY.error("%s", catalog.moves.view(move).describe());
    }
    VolumeObject old = stored(move.oldVolume());
    if (old.reclaimPolicy().equals(VolumeObject.DELETE)) {
      new Transfers(volumes, listener::notice).clearLeftovers();
      DeleteGuard.checkUnused(new CatalogVolumeRecord(volumes, old, false).prepared());
      requireOnBackEnd(move.newVolume());
    }
  }

  /** One volume is given up only while the other is still there. */
  private void requireOnBackEnd(String name) {
    try {
      if (!volumes.runtime().exists(volumes.read(stored(name)))) {
        throw ErrorKind.NOT_FOUND.error("%s is missing from its back end", Key.volume(name));
      }
    } catch (StorageException failure) {
      if (failure.kind() != ErrorKind.UNSUPPORTED) {
        throw failure;
      }
    }
  }

  /** An old volume may outlive the service that made it, so a mount vouches for it too. */
  private void requireUsable(String name) {
    try {
      requireOnBackEnd(name);
    } catch (StorageException failure) {
      if (failure.kind() == ErrorKind.NOT_FOUND) {
        throw failure;
      }
      try (VolumeMirror mirror =
          new VolumeMirror(volumes, listener::notice, VolumeMirror.USUAL_TIMEOUT)) {
        mirror.mountSource(volumes.read(stored(name)));
      }
    }
  }

  private void requireWayBack(StoredMove move, RollbackOptions options) {
    try {
      if (move.isEnding()) {
        throw ErrorKind.INVALID.error("%s", catalog.moves.view(move).describe());
      }
      requireNothingLost(move, options);
      requireUsable(move.oldVolume());
    } catch (StorageException refusal) {
      throw refused(refusal);
    }
  }

  private void requireNothingLost(StoredMove move, RollbackOptions options) {
    ClaimObject claim = liveClaim(move);
    ClaimRestore.refuseUse(volumes, claim);
    long room = stored(move.oldVolume()).capacityBytes();
    long asked = Math.max(claim.requestBytes(), Statuses.growingTo(claim).orElse(0L));
    if (asked > room) {
      throw ErrorKind.OUT_OF_RANGE.error(
          "%s has grown to %s, and its old volume has %s: finish the move, and move it back",
          Key.claim(move.claim()), Sizes.format(asked), Sizes.format(room));
    }
    if (!claim.volumeName().equals(Optional.of(move.newVolume()))) {
      throw ErrorKind.BUSY.error(
          "another command has changed %s; run this one again", Key.claim(move.claim()));
    }
    if (!options.force() && !VolumeGate.ofMove(volumes, move.newVolume()).hasSeenNoWriter()) {
      throw ErrorKind.IN_USE.error(
          "the new volume of %s may have been written, and the old one would lack that: give --force to go back all the same",
          Key.claim(move.claim()));
    }
  }

  private StoredMove swapBack(StoredMove move, RollbackOptions options) {
    VolumeGate.ofMove(volumes, move.newVolume())
        .close(volumes.read(stored(move.newVolume())), reason(move));
    List<String> users = awaitUsers(move, options.timeout(), () -> liveClaim(move));
    if (!users.isEmpty()) {
      throw ErrorKind.IN_USE.error("%s", stillUsed(users, options.timeout()));
    }
    return volumes.locked(
        Key.claim(move.claim()),
        () ->
            catalog.transaction(
                () -> {
                  try {
                    requireNothingLost(move, options);
                  } catch (StorageException refusal) {
                    throw refused(refusal);
                  }
                  return rebind(move.at(MovePhase.ROLLING_BACK, false));
                }));
  }

  private static InputException refused(StorageException refusal) {
    return new InputException(refusal.in("the move cannot be rolled back"));
  }
}
