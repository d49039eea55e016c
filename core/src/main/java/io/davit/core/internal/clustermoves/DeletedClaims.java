package io.davit.core.internal.clustermoves;

import io.davit.api.StorageException;
import io.davit.core.internal.migration.ObjectApi;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import java.time.Duration;
import java.util.Optional;

/**
 * Ends a move whose claim has been deleted. The volume that the claim had follows its reclaim
 * policy, and one that it never had is deleted.
 */
public final class DeletedClaims {
  private static final int MOST_STEPS = 100;

  private DeletedClaims() {}

  /**
   * Does all that can be done without waiting, if the claim of this entry has gone for good. It
   * needs no right beyond the controller's: the claim's Jobs and temporary claims go with it.
   *
   * @param namespace Davit's own
   * @return what it waits for, so that it must be called again; empty if it has nothing more to do
   */
  public static Optional<String> cleanUp(
      MoveApi api, String namespace, MoveEntry entry, MoveListener listener) {
    MoveLoop loop =
        new MoveLoop(api, new ClusterJournal(api, namespace), entry, listener, Duration.ZERO);
    for (int count = 0; count < MOST_STEPS; count++) {
      NextStep next;
      try {
        Optional<MoveScene> scene = loop.look().filter(found -> found.claim.isEmpty());
        next = scene.map(DeletedClaims::step).orElse(NextStep.END);
      } catch (StorageException e) {
        if (!ObjectApi.isLostRace(e)) {
          throw e;
        }
        continue;
      }
      if (next instanceof NextStep.Wait wait) {
        return Optional.of(wait.words());
      } else if (next instanceof NextStep.Fail failure) {
        throw failure.error();
      } else if (next instanceof NextStep.End) {
        return Optional.empty();
      }
    }
    return Optional.of("waiting for others to stop changing the move's objects");
  }

  static NextStep step(MoveScene scene) {
    MoveEntry entry = scene.entry;
    Ending ending = new Ending(scene);
    return switch (entry.phase()) {
      case MOVED -> scene.save(entry.in(MovePhase.FINISHING)).orElseThrow();
      case FINISHING -> ending.finish();
      case ROLLING_BACK ->
          scene.isExposed() && !entry.isExposed()
              ? scene.save(entry.in(MovePhase.SWAPPING)).orElseThrow()
              : ending.rollBack(false);
      default ->
          (scene.isExposed() ? ending.swap() : scene.save(entry.in(MovePhase.ROLLING_BACK)))
              .orElseThrow();
    };
  }
}
