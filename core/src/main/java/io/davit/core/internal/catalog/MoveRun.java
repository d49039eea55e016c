package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.lifecycle.Polling;
import io.davit.core.internal.mirror.LivePasses;
import io.davit.core.internal.mirror.Pass;
import io.davit.core.internal.mirror.PassResult;
import io.davit.core.internal.moving.Losses;
import io.davit.core.internal.moving.MoveStep;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveRequest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Takes one move to its swap, under its {@link MoveLock}.
 *
 * <p>The swap is one transaction, and follows a last pass of this very run. So a rerun trusts
 * nothing that an earlier one has copied or waited for, and a kill needs no other care.
 */
final class MoveRun {
  /** Somebody has not let go of a volume, which is no fault of the copy. */
  private static final class StillUsed extends StorageException {
    private static final long serialVersionUID = 1L;

    StillUsed(String message) {
      super(ErrorKind.IN_USE, message);
    }
  }

  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final MoveRequest request;
  private final MoveListener listener;
  private final Set<FileFeature> allowedLosses;
  private final MoveEnding ending;
  private final VolumeGate oldGate;
  private final VolumeGate newGate;
  private volatile StoredMove move;

  MoveRun(
      CatalogVolumes volumes,
      StoredMove move,
      MoveRequest request,
      Losses losses,
      MoveListener listener) {
    this.volumes = volumes;
    this.move = move;
    this.request = request;
    this.listener = listener;
    catalog = volumes.catalog();
    allowedLosses = losses.allowedBy(request);
    ending = new MoveEnding(volumes, listener);
    oldGate = VolumeGate.ofMove(volumes, move.oldVolume());
    newGate = VolumeGate.ofMove(volumes, move.newVolume());
  }

  StoredMove run() {
    try (VolumeMirror mirror = new VolumeMirror(volumes, listener::notice, request.timeout())) {
      try {
        Destination destination = Destination.of(volumes, move.toClass());
        VolumeObject target = provision(destination);
        copy(mirror, destination, target);
        swap(destination, target);
      } catch (RuntimeException failure) {
        // Before the mounts are closed, which may wait for a server that is gone.
        reopen(failure);
        throw failure;
      }
    } catch (StorageException failure) {
      throw cleanUpAfter(failure);
    }
    listener.changed(
        "%s moved to class %s, and is bound to %s; %s is kept until the move is finished"
            .formatted(
                Key.claim(move.claim()),
                move.toClass(),
                move.newVolume(),
                Key.volume(move.oldVolume())));
    return move;
  }

  private VolumeObject provision(Destination destination) {
    if (catalog.volume(move.newVolume()).isEmpty()) {
      step("making the new volume");
      Volumes view = volumes.runtime().withNotices(listener::notice);
      VolumeSpec wanted =
          view.withoutInlineSecrets(
              destination.request(claim(), move.newVolume(), move.sizeBytes()));
      // It gets its real policy in the swap: until then it holds nothing worth keeping.
      Volume made =
          Polling.within(
              request.timeout(),
              () ->
                  new CatalogProvisioner(volumes, view)
                      .provision(wanted, VolumeObject.DELETE, new Spare()));
      listener.changed(
          "%s made in class %s (%s)"
              .formatted(Key.volume(made.name()), move.toClass(), Sizes.format(made.sizeBytes())));
    }
    return stored(move.newVolume());
  }

  private void copy(VolumeMirror mirror, Destination destination, VolumeObject target) {
    VolumeObject old = stored(move.oldVolume());
    Volume source = volumes.read(old);
    newGate.close(volumes.read(target), MoveEnding.reason(move));
    Optional<Path> stuck = new VolumeUsers(volumes, volumes.read(target)).targets(true).findFirst();
    if (stuck.isPresent()) {
      // The pass of a run that was killed may hang there, and write once it wakes.
      throw new StillUsed("its new volume is still mounted at " + stuck.get());
    }
    mirror.mountTarget(volumes.read(target), destination.plugin());
    Pass pass =
        new Pass(
            Pass.Purpose.LIVE,
            move.newVolume(),
            source.volumeMode(),
            target.capacityBytes(),
            allowedLosses,
            Pass.GroupChange.between(old.groupId(), target.groupId()),
            request.bytesPerSecond(),
            request.verify());
    if (move.phase() == MovePhase.COPYING
        && new VolumeUsers(volumes, source).obstacleToSecondMount(claim()).isEmpty()) {
      mirror.mountSource(source);
      List<PassResult> done = new ArrayList<>();
      while (LivePasses.shouldGoOn(done)) {
        PassResult result = run(mirror, pass);
        done.add(result);
        if (result.incremental()) {
          report("pass " + done.size(), result);
        }
        if (done.size() == 1 && result.copiedBytes() > 0) {
          // An unmount frees all that is cached, which must not happen during the pause.
          mirror.unmountTarget();
          mirror.mountTarget(volumes.read(target), destination.plugin());
        }
      }
      mirror.unmountSourceIfShared();
    }

    advance(MovePhase.STOPPING);
    oldGate.close(source, MoveEnding.reason(move));
    List<String> users = ending.awaitUsers(move, request.timeout(), this::claim);
    if (!users.isEmpty()) {
      throw new StillUsed(MoveEnding.stillUsed(users, request.timeout()));
    }
    advance(MovePhase.LAST_PASS);
    mirror.mountSource(source);
    report("the last pass", run(mirror, pass.as(Pass.Purpose.LAST)));
    mirror.unmount();
  }

  private PassResult run(VolumeMirror mirror, Pass pass) {
    return mirror.run(
        pass,
        progress -> listener.progress(new MoveStep(move.claim(), move.phase(), progress)),
        this::claim);
  }

  private void swap(Destination destination, VolumeObject target) {
    listener.progress(MoveStep.of(move.claim(), MovePhase.SWAPPING, "swapping the volumes"));
    // Before the swap, so that no kill leaves the claim on a volume that it cannot mount.
    newGate.openWatched(volumes.read(target), "the move of " + Key.claim(move.claim()));
    move =
        volumes.locked(
            Key.claim(move.claim()), () -> catalog.transaction(() -> bindNew(destination)));
    ending.letTwinsIn(move);
  }

  private StoredMove bindNew(Destination destination) {
    VolumeObject old = stored(move.oldVolume());
    if (stored(move.newVolume()).capacityBytes() < claim().requestBytes()
        || !newGate.hasSeenNoWriter()) {
      throw ErrorKind.BUSY.error("another command has changed the claim or its new volume");
    }
    catalog.editVolume(
        move.newVolume(),
        volume -> {
          volume
              .withObjectProperty("spec")
              .put("persistentVolumeReclaimPolicy", destination.policyAfter(old));
          if (!old.labels().isEmpty()) {
            volume.withObjectProperty("metadata").set("labels", Json.object(old.labels()));
          }
          Destination.inheritGroup(old.groupId(), volume);
        });
    return ending.rebind(move.at(MovePhase.MOVED, true));
  }

  private void reopen(RuntimeException failure) {
    boolean interrupted = Thread.interrupted();
    try {
      if (!move.swapped()) {
        oldGate.open();
        advance(
            interrupted || failure instanceof StillUsed
                ? MovePhase.COPYING
                : MovePhase.ROLLING_BACK);
      }
    } catch (StorageException also) {
      failure.addSuppressed(also);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Returns the failure, with where the claim stands. */
  private StorageException cleanUpAfter(StorageException failure) {
    Key key = Key.claim(move.claim());
    if (move.swapped()) {
      return failure.in(key + " has moved");
    }
    if (!move.isEnding()) {
      return failure.in(
          key
              + " is still on its old volume; repeat the move to go on, or undo it with --rollback");
    }
    boolean deleted = catalog.moves.claimOf(move).isEmpty();
    try {
      ending.end(move);
    } catch (StorageException stuck) {
      failure.addSuppressed(stuck);
      listener.notice(stuck.getMessage());
    }
    return deleted ? failure : failure.in(key + " is not moved, and stays on its old volume");
  }

  /** Returns the claim, or fails if it has been deleted. */
  private ClaimObject claim() {
    return ending.liveClaim(move);
  }

  private VolumeObject stored(String name) {
    return ending.stored(name);
  }

  private void advance(MovePhase phase) {
    move = catalog.moves.advance(move.at(phase));
  }

  private void step(String words) {
    listener.progress(MoveStep.of(move.claim(), move.phase(), words));
  }

  private void report(String pass, PassResult result) {
    listener.changed("%s: %s copied %s".formatted(Key.claim(move.claim()), pass, result.amount()));
  }

  /** The new volume is stored as Released, so that no claim takes it. */
  private final class Spare implements CatalogProvisioner.Purpose {
    @Override
    public void confirm() {
      claim();
    }

    @Override
    public boolean hasNewName() {
      return true;
    }

    @Override
    public void complete(ObjectNode volume) {
      Statuses.setPhase(volume, Phase.RELEASED);
    }
  }
}
