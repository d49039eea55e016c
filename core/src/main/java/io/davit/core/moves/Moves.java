package io.davit.core.moves;

import io.davit.api.ObjectRef;
import java.util.List;
import java.util.Optional;

/**
 * Moves claims to other classes or nodes. A claim keeps its name and its UID. Every call can be
 * repeated, and repeating one finishes what a crash cut short. Davit implements this interface,
 * which may gain default methods.
 *
 * <pre>{@code
 * MoveRequest request = MoveRequest.to("fast").build();
 * moves.apply(claim, request, new MoveListener() {});
 * // Once the application is known to work:
 * moves.finish(claim, new MoveListener() {});
 * }</pre>
 */
public interface Moves {
  /**
   * Returns the claims of a selection, by namespace and name. A claim's class is that of its
   * volume. The claims that moves make for their own use are left out.
   */
  List<ObjectRef> select(ClaimSelection selection);

  /**
   * Says what {@link #apply} would do. What stands in the way, such as a missing claim or class, is
   * in the plan and is not thrown.
   */
  MovePlan plan(ObjectRef claim, MoveRequest request);

  /**
   * Copies the data, waits for the claim's users to stop, and puts the new volume under the claim.
   * The old volume stays until {@link #finish}. If the copy fails or the thread is interrupted
   * before the swap, the claim can be used again on its old volume.
   *
   * @return the move, which is {@link MovePhase#MOVED}; empty if the plan is {@link
   *     MovePlan.Status#NOT_NEEDED}
   * @throws io.davit.core.claims.InputException if the plan is blocked; nothing has changed
   * @throws io.davit.api.StorageException of another type if it has failed. The message says where
   *     the claim stands.
   */
  Optional<MoveInfo> apply(ObjectRef claim, MoveRequest request, MoveListener listener);

  /**
   * Ends a move that is {@link MovePhase#MOVED}, or whose claim is gone. The old volume follows its
   * reclaim policy.
   *
   * @return whether the claim had an open move
   * @throws io.davit.core.claims.InputException if the claim is not on its new volume yet
   */
  boolean finish(ObjectRef claim, MoveListener listener);

  /**
   * Ends a move, and leaves the claim on its old volume.
   *
   * @return whether the claim had an open move
   * @throws io.davit.core.claims.InputException if the new volume may have been written and the
   *     rollback is not forced, or if {@link #finish} has begun
   */
  boolean rollBack(ObjectRef claim, RollbackOptions options, MoveListener listener);

  /** Returns the open moves, by namespace and name of their claims. */
  List<MoveInfo> list();
}
