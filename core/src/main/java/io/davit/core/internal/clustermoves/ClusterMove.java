package io.davit.core.internal.clustermoves;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.claims.InputException;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.RollbackOptions;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;

/** One call on one open move: where it leads the move, and what it does when that goes wrong. */
final class ClusterMove {
  private static final Set<MovePhase> BEFORE_SWAP =
      EnumSet.of(MovePhase.COPYING, MovePhase.STOPPING, MovePhase.LAST_PASS);

  private final MoveLoop loop;
  private final ClusterJournal journal;
  private final ObjectRef claim;
  private boolean claimDeleted;

  ClusterMove(MoveLoop loop, ClusterJournal journal) {
    this.loop = loop;
    this.journal = journal;
    claim = loop.entry().claim();
  }

  /** Takes the move to MOVED. The filling may be absent from SWAPPING on. */
  MoveInfo apply(Optional<Filling> filling, boolean evict) {
    MoveLoop.Exit exit =
        loop.run(
            scene -> forward(scene, filling),
            scene -> Set.of(MovePhase.SWAPPING, MovePhase.MOVED).contains(scene.entry.phase()));
    if (exit.reason() == MoveLoop.Reason.CLOSED) {
      sweep();
    }
    if (claimDeleted || (exit.reason() == MoveLoop.Reason.CLOSED && isClaimGone())) {
      throw failure(
          ErrorKind.NOT_FOUND.error("the claim was deleted"),
          exit.error().map(this::unfinished).orElse("Its volumes have followed their policies"));
    }
    return switch (exit.reason()) {
      case DONE -> {
        awaitPods(evict);
        yield loop.entry().info(false);
      }
      case CLOSED -> throw failure(ErrorKind.BUSY.error("another run has ended the move"), "");
      case FAILED -> throw failure(exit.error().orElseThrow(), undo());
      case HALTED -> throw failure(exit.error().orElseThrow(), reopen());
    };
  }

  void finish() {
    end(loop.run(this::towardsFinish, ClusterMove::isGated), "finished", false);
  }

  void rollBack(RollbackOptions options) {
    MoveLoop.Exit exit =
        loop.run(
            scene -> back(scene, options),
            scene -> isGated(scene) && !new Ending(scene).canStayOnNew());
    if (exit.error().isPresent()) {
      // The claim must not stay shut out of the new volume, if it is not getting the old one.
      loop.run(ClusterMove::stayOnNew, scene -> true);
    }
    end(exit, "rolled back", true);
    int replacements = loop.entry().replacements();
    if (options.evict() && loop.entry().isExposed() && !claimDeleted) {
      loop.runAfterwards(scene -> ready(scene, replacements).orElse(NextStep.END))
          .error()
          .ifPresent(
              error -> {
                throw error.in("claim " + claim + " has gone back, but its pods are not ready");
              });
    }
  }

  private NextStep forward(MoveScene scene, Optional<Filling> filling) {
    if (scene.isClaimDeleted()) {
      return cleanUp(scene);
    }
    return switch (scene.entry.phase()) {
      case COPYING, STOPPING, LAST_PASS -> filling.orElseThrow().step(scene).orElseThrow();
      case SWAPPING -> new Ending(scene).swap().orElseThrow();
      case MOVED, FINISHING -> NextStep.END;
      case ROLLING_BACK -> throw ErrorKind.FAILED.error("another run is rolling the move back");
    };
  }

  private NextStep towardsFinish(MoveScene scene) {
    MoveEntry entry = scene.entry;
    if (scene.isClaimDeleted()) {
      return cleanUp(scene);
    } else if (entry.phase() == MovePhase.FINISHING) {
      return new Ending(scene).finish();
    } else if (entry.phase() == MovePhase.SWAPPING && scene.isExposed()) {
      return new Ending(scene).swap().orElseThrow();
    } else if (entry.phase() != MovePhase.MOVED) {
      throw new InputException(ErrorKind.BUSY, entry.info(false).describe());
    } else if (!scene.isOnNew() || Meta.isDeleting(scene.volume.orElseThrow())) {
      return refuse(
          scene,
          ErrorKind.NOT_FOUND.error(
              "claim %s %s its new volume, so the old one, %s, is not given up",
              claim, scene.isOnNew() ? "is losing" : "has lost", entry.keptName()));
    }
    return scene.save(entry.in(MovePhase.FINISHING)).orElseThrow();
  }

  private NextStep back(MoveScene scene, RollbackOptions options) {
    MoveEntry entry = scene.entry;
    Ending ending = new Ending(scene);
    if (scene.isClaimDeleted()) {
      return cleanUp(scene);
    } else if (entry.phase() == MovePhase.ROLLING_BACK) {
      return ending.rollBack(options.evict());
    } else if (entry.phase() == MovePhase.FINISHING) {
      throw new InputException(ErrorKind.BUSY, entry.info(false).describe());
    } else if (!scene.isExposed()) {
      return scene.save(entry.in(MovePhase.ROLLING_BACK)).orElseThrow();
    }
    Optional<StorageException> obstacle =
        ending.obstacleToReturn().map(error -> error.in("claim " + claim + " cannot go back"));
    if (obstacle.isPresent()) {
      return refuse(scene, obstacle.get());
    } else if (!options.force()) {
      return refuse(
          scene,
          ErrorKind.IN_USE.error(
              "claim %s has been on its new volume, and a rollback loses what was written there;"
                  + " --force goes on regardless",
              claim));
    } else if (entry.phase() == MovePhase.SWAPPING) {
      return ending.swap().orElseThrow();
    }
    return scene.save(entry.in(MovePhase.ROLLING_BACK).withTargetAside()).orElseThrow();
  }

  private static NextStep refuse(MoveScene scene, StorageException why) {
    if (scene.isCurrent()) {
      throw new InputException(why);
    }
    return NextStep.AGAIN.orElseThrow();
  }

  private NextStep cleanUp(MoveScene scene) {
    claimDeleted = true;
    return DeletedClaims.step(scene);
  }

  private static NextStep stayOnNew(MoveScene scene) {
    Ending ending = new Ending(scene);
    if (scene.entry.phase() == MovePhase.ROLLING_BACK && ending.canStayOnNew()) {
      return scene.save(scene.entry.in(MovePhase.SWAPPING)).orElseThrow();
    }
    return scene.entry.phase() == MovePhase.SWAPPING && scene.isExposed()
        ? ending.swap().orElseThrow()
        : NextStep.END;
  }

  /** Rolls back a move that has failed, and says where that leaves the claim. */
  private String undo() {
    MoveLoop.Exit exit =
        loop.run(
            scene -> {
              if (scene.entry.phase() == MovePhase.ROLLING_BACK) {
                return new Ending(scene).rollBack(false);
              }
              if (scene.isExposed()) {
                throw ErrorKind.FAILED.error("the claim has its new volume");
              }
              return scene.save(scene.entry.in(MovePhase.ROLLING_BACK)).orElseThrow();
            },
            scene -> isGated(scene) || BEFORE_SWAP.contains(scene.entry.phase()));
    return exit.error()
        .map(this::unfinished)
        .orElseGet(
            () -> isOnOld() ? "The move has been rolled back" : "The move has been given up");
  }

  /** Lets the application have the claim again, if the swap has not begun, and says how it is. */
  private String reopen() {
    MoveLoop.Exit exit = loop.run(ClusterMove::towardsCopying, scene -> true);
    if (exit.reason() == MoveLoop.Reason.CLOSED) {
      sweep();
      return "Another run has ended the move";
    }
    return exit.error().isEmpty() && loop.entry().phase() == MovePhase.COPYING
        ? "The claim is on its old volume, and can be used; " + loop.entry().info(false).describe()
        : exit.error().map(this::unfinished).orElse("Now " + loop.entry().info(false).describe());
  }

  private static NextStep towardsCopying(MoveScene scene) {
    MoveEntry entry = scene.entry;
    if (!BEFORE_SWAP.contains(entry.phase())) {
      return NextStep.END;
    }
    if (entry.phase() != MovePhase.COPYING || !entry.jobUid().isEmpty()) {
      return scene.save(entry.in(MovePhase.COPYING)).orElseThrow();
    }
    Gate gate = new Gate(scene);
    return gate.open()
        .or(() -> gate.resume(false))
        .or(new Disposal(scene)::removeJobs)
        .orElse(NextStep.END);
  }

  /** Removes what this run may have made just after another had ended the move. */
  private void sweep() {
    loop.runAfterwards(scene -> new Ending(scene).sweep().orElse(NextStep.END));
  }

  private void awaitPods(boolean evict) {
    int replacements = loop.entry().replacements();
    if (!evict || replacements == 0) {
      return;
    }
    Optional<StorageException> error =
        loop.run(scene -> ready(scene, replacements).orElse(NextStep.END), scene -> false).error();
    // A later run must not wait for pods that may since have been scaled away.
    loop.run(
        scene ->
            scene.entry.phase() == MovePhase.MOVED && scene.entry.replacements() > 0
                ? scene.save(scene.entry.withReplacements(0)).orElseThrow()
                : NextStep.END,
        scene -> true);
    if (error.isPresent()) {
      throw error.get().in("claim " + claim + " has moved, but its pods are not back");
    }
  }

  private static Optional<NextStep> ready(MoveScene scene, int count) {
    return scene.isClaimDeleted()
        ? Optional.empty()
        : ClaimPods.of(scene.api, scene.entry.claim()).awaitReady(scene, count);
  }

  private void end(MoveLoop.Exit exit, String verb, boolean onOld) {
    if (exit.reason() == MoveLoop.Reason.CLOSED) {
      sweep();
    }
    if (exit.error().isPresent()) {
      throw withSequel(
          exit.error().get(),
          "the move of claim %s is not %s".formatted(claim, verb),
          "Now " + loop.entry().info(claimDeleted).describe());
    }
    // Another run may have ended it the other way, or the old volume may have been lost.
    if (!claimDeleted && !isClaimGone() && isOnOld() != onOld) {
      throw ErrorKind.FAILED.error(
          "the move of claim %s has ended, but the claim is %s its old volume",
          claim, onOld ? "not on" : "still on");
    }
  }

  private boolean isOnOld() {
    return new Ending(loop.scene()).hasOld();
  }

  private boolean isClaimGone() {
    return journal.info(loop.entry()).claimDeleted();
  }

  private static boolean isGated(MoveScene scene) {
    return scene.entry.outgoing().isPresent() || new Gate(scene).isClosed();
  }

  private String unfinished(StorageException error) {
    return "Cleaning up has not ended (%s): %s"
        .formatted(error.getMessage(), loop.entry().info(claimDeleted).describe());
  }

  private StorageException failure(StorageException cause, String sequel) {
    String verb = loop.entry().snapshot().isPresent() ? "restore" : "move";
    return withSequel(cause, "cannot %s claim %s".formatted(verb, claim), sequel);
  }

  private static StorageException withSequel(StorageException cause, String lead, String sequel) {
    StorageException error =
        cause
            .kind()
            .error("%s: %s%s", lead, cause.getMessage(), sequel.isEmpty() ? "" : ". " + sequel);
    return cause.detail().map(error::withDetail).orElse(error).withCause(cause);
  }
}
