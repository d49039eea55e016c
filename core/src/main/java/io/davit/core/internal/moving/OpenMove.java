package io.davit.core.internal.moving;

import io.davit.api.ObjectRef;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MovePhase;
import java.time.Instant;
import java.util.Optional;

/**
 * A move as people see it.
 *
 * @param snapshot present if it is a restore in a cluster
 */
public record OpenMove(
    ObjectRef claim,
    MovePhase phase,
    Optional<String> fromClass,
    String toClass,
    String oldVolume,
    Optional<String> newVolume,
    Instant startedAt,
    boolean claimDeleted,
    boolean inCluster,
    Optional<String> fromNode,
    Optional<String> toNode,
    Optional<String> snapshot)
    implements MoveInfo {

  /** Returns where it leads, in words. */
  public String destination() {
    return "class " + toClass + toNode.map(node -> " on node " + node).orElse("");
  }

  @Override
  public String describe() {
    String command = "davit move " + claim + (inCluster ? " --cluster" : "");
    if (claimDeleted) {
      return "claim %s was deleted during its move to %s: clean up with %s --finish"
          .formatted(claim, destination(), command);
    }
    if (snapshot.isPresent() && phase != MovePhase.ROLLING_BACK) {
      return "claim %s is being restored to snapshot %s (%s). If that was cut short, go on with davit restore %1$s %2$s --cluster%s"
          .formatted(
              claim,
              snapshot.get(),
              phase,
              phase == MovePhase.FINISHING ? "" : ", or undo it with " + command + " --rollback");
    }
    return switch (phase) {
      case COPYING, STOPPING, LAST_PASS, SWAPPING ->
          "claim %s is being moved to %s (%s). If that was cut short, go on with %s --to %s%s --apply, or undo it with %4$s --rollback"
              .formatted(
                  claim,
                  destination(),
                  phase,
                  command,
                  toClass,
                  toNode.map(node -> " --to-node " + node).orElse(""));
      case MOVED ->
          "claim %s has moved to %s, and its old volume %s is kept: end the move with %s --finish, or --rollback"
              .formatted(claim, destination(), oldVolume, command);
      case FINISHING ->
          "the move of claim %s is being finished. If that was cut short, repeat %s --finish"
              .formatted(claim, command);
      case ROLLING_BACK ->
          "the move of claim %s is being rolled back. If that was cut short, repeat %s --rollback"
              .formatted(claim, command);
    };
  }
}
