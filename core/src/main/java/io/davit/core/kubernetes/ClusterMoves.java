package io.davit.core.kubernetes;

import io.davit.api.ObjectRef;
import io.davit.core.Davit;
import io.davit.core.moves.ClaimSelection;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.Moves;
import io.davit.core.moves.RollbackOptions;
import java.util.List;
import java.util.Optional;

/**
 * Moves a cluster's claims to other classes or nodes, of any driver. Jobs copy the data, and all
 * else that a move needs is in the cluster too, so any machine can go on with it. Thread-safe.
 *
 * <pre>{@code
 * try (ClusterMoves moves = cluster.moves(Davit.builder().plugins(folder))) {
 *   moves.apply(claim, MoveRequest.to("fast").evict(true).build(), new MoveListener() {});
 * }
 * }</pre>
 *
 * @see KubernetesCluster#moves
 */
public final class ClusterMoves implements Moves, AutoCloseable {
  private final Davit runtime;
  private final Moves mover;

  ClusterMoves(Davit runtime, Moves mover) {
    this.runtime = runtime;
    this.mover = mover;
  }

  @Override
  public List<ObjectRef> select(ClaimSelection selection) {
    return mover.select(selection);
  }

  @Override
  public MovePlan plan(ObjectRef claim, MoveRequest request) {
    return mover.plan(claim, request);
  }

  @Override
  public Optional<MoveInfo> apply(ObjectRef claim, MoveRequest request, MoveListener listener) {
    return mover.apply(claim, request, listener);
  }

  @Override
  public boolean finish(ObjectRef claim, MoveListener listener) {
    return mover.finish(claim, listener);
  }

  @Override
  public boolean rollBack(ObjectRef claim, RollbackOptions options, MoveListener listener) {
    return mover.rollBack(claim, options, listener);
  }

  @Override
  public List<MoveInfo> list() {
    return mover.list();
  }

  /** Closes the runtime that the plans need. The cluster stays open. */
  @Override
  public void close() {
    runtime.close();
  }
}
