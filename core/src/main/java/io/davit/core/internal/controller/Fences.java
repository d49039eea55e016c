package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.NodeId;
import io.davit.core.Operation;
import io.davit.core.Volumes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.AttachmentObject;
import io.davit.core.internal.cluster.FencedNode;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.controller.EventRecorder.Subject;
import io.davit.core.internal.controller.NodeStanding.Kind;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Fences a node that may still have a volume mounted, and lifts the fence once the node has let go.
 * A fenced node keeps trying to reach the volume. If it were let in with its old mount after
 * another node has written, it would write stale blocks over that node's.
 */
final class Fences {
  /** Nodes of a cluster that scales never return, and the annotation must not grow for ever. */
  private static final Duration FORGET_GONE_NODE_AFTER = Duration.ofDays(7);

  private final ReconcileContext context;

  /** Refuses a node that may have a stale mount. */
  static final class StillFenced extends StorageException {
    private static final long serialVersionUID = 1L;

    StillFenced(String node, String volume) {
      super(
          ErrorKind.IN_USE,
          ("node %s was fenced from volume %s, and may still have it mounted from before another node"
                  + " wrote to it: restart the node, or keep the pod off it until it has unmounted."
                  + " If it has, remove the volume's annotation %s")
              .formatted(node, volume, WellKnownNames.FENCED));
    }
  }

  Fences(ReconcileContext context) {
    this.context = context;
  }

  /**
   * Detaches a node that has let go, and fences any other. Even one whose attach never succeeded
   * may have a mount from before an earlier fence. The caller holds the volume's lock.
   */
  void shutOut(ObjectNode object, AttachmentObject attachment) {
    NodeId node = attachment.recordedNode().orElseGet(() -> NodeId.of(attachment.nodeName()));
    Volume volume = PersistentVolumes.readCsi(object);
    NodeStanding standing = NodeStanding.read(context, node.name(), volume);
    List<FencedNode> fenced = new ArrayList<>(FencedNode.listedOn(object));
    if (standing.is(Kind.LET_GO)) {
      if (attachment.isInherited()) {
        // Another installation let the node in, and only a fence undoes that.
        tryToFence(object, volume, node);
      }
      backEnd(object).detach(volume, node);
      fenced.removeIf(each -> each.hasNameOf(node));
      record(object, fenced);
      return;
    }
    if (fenced.stream().noneMatch(each -> each.hasNameOf(node))) {
      Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
      fenced.add(new FencedNode(node, standing.bootId(), now, false));
      record(object, fenced);
    }
    fence(object, volume, node, standing.kind().reason);
  }

  private void fence(ObjectNode object, Volume volume, NodeId node, String why) {
    Optional<String> obstacle = tryToFence(object, volume, node);
    if (obstacle.isEmpty()) {
      warn(
          object,
          "Fenced",
          "node %s was fenced from volume %s, since %s".formatted(node.name(), volume.name(), why));
      return;
    }
    // No retry would help, and holding the attachment would keep the pod from ever moving.
    backEnd(object).detach(volume, node);
    warn(
        object,
        "NotFenced",
        "node %s may still write to volume %s, since %s, and nothing was fenced: %s"
            .formatted(node.name(), volume.name(), why, obstacle.get()));
  }

  /** Returns the back end's reason, if it cannot fence at all. */
  private Optional<String> tryToFence(ObjectNode object, Volume volume, NodeId node) {
    try {
      backEnd(object).fence(volume, node);
      return Optional.empty();
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.UNSUPPORTED) {
        throw e;
      }
      return Optional.of(e.getMessage());
    }
  }

  /**
   * Prepares for a node's attach, or refuses it if the node may have a stale mount. The caller
   * holds the volume's lock.
   *
   * @param soleWriter whether the node will write to a volume that has one writer at a time
   * @param hold puts the finalizer on the attachment. It runs before the node leaves the volume's
   *     list, so that one of the two always records that the node may have a mount
   */
  void admit(ObjectNode object, NodeId node, boolean soleWriter, Runnable hold) {
    List<FencedNode> left = new ArrayList<>();
    for (FencedNode fenced : FencedNode.listedOn(object)) {
      NodeStanding standing = standingOf(fenced, object);
      // Without the right to read nodes, a refusal would be for ever.
      boolean mayReturn =
          fenced.hasNameOf(node) && (!fenced.stale() || standing.is(Kind.UNREADABLE));
      if (!mayReturn && !liftIfLetGo(object, fenced, standing)) {
        left.add(fenced.seenIn(standing.bootId()));
      }
    }
    if (left.stream().anyMatch(each -> each.hasNameOf(node))) {
      record(object, left);
      throw new StillFenced(node.name(), Meta.name(object));
    }
    hold.run();
    record(object, soleWriter ? left.stream().map(FencedNode::asStale).toList() : left);
  }

  /** Lifts a volume's fences on the nodes that have let go, and returns when to look again. */
  Requeue review(String volumeName) {
    return context.withAttachmentsLocked(
        volumeName,
        () -> context.read(ApiResource.VOLUME, volumeName).map(this::review).orElse(Requeue.DONE));
  }

  private Requeue review(ObjectNode object) {
    try {
      List<FencedNode> left = new ArrayList<>();
      boolean anyMayReturnSoon = false;
      for (FencedNode fenced : FencedNode.listedOn(object)) {
        NodeStanding standing = standingOf(fenced, object);
        boolean forgotten =
            standing.is(Kind.GONE)
                && fenced.since().plus(FORGET_GONE_NODE_AFTER).isBefore(Instant.now());
        if (!forgotten && !liftIfLetGo(object, fenced, standing)) {
          left.add(fenced.seenIn(standing.bootId()));
          anyMayReturnSoon |= !standing.is(Kind.GONE) && !standing.is(Kind.UNREADABLE);
        }
      }
      record(object, left);
      if (left.isEmpty()) {
        return Requeue.DONE;
      }
      return anyMayReturnSoon ? nextLook() : Requeue.after(context.settings().timing().slowRetry());
    } catch (StorageException e) {
      return context.events().failed(subject(object), "UnfenceFailed", Operation.DETACH, e);
    }
  }

  /** Nodes are not watched, so a fenced one is read at a steady pace. */
  Requeue nextLook() {
    return Requeue.after(context.settings().timing().firstRetry().multipliedBy(10));
  }

  /** A plain detach tells the back end that the node has let go. */
  private boolean liftIfLetGo(ObjectNode object, FencedNode fenced, NodeStanding standing) {
    if (!standing.hasLetGoSince(fenced.bootId())) {
      return false;
    }
    if (isAttachedAgain(object, fenced.id())) {
      return true;
    }
    backEnd(object).detach(PersistentVolumes.readCsi(object), fenced.id());
    context
        .events()
        .note(
            subject(object),
            "Unfenced",
            "node %s has unmounted the volume or restarted, and may attach it again"
                .formatted(fenced.id().name()));
    return true;
  }

  /**
   * A volume that was copied or restored from a backup may list a node that is using the data
   * again. A detach would cut that node off.
   */
  private boolean isAttachedAgain(ObjectNode object, NodeId node) {
    ClusterState state = context.state();
    return state
        .withHandle(new VolumeObject(object).handle())
        .flatMap(volume -> state.attachments.indexed(volume.name()))
        .filter(known -> known.nodeName().equals(node.name()))
        .flatMap(known -> context.attachment(known.name()).stream())
        .anyMatch(live -> live.isHeld() && !live.isBeingDeleted());
  }

  private NodeStanding standingOf(FencedNode fenced, ObjectNode object) {
    return NodeStanding.read(context, fenced.id().name(), PersistentVolumes.readCsi(object));
  }

  private void record(ObjectNode object, List<FencedNode> fenced) {
    if (!fenced.equals(FencedNode.listedOn(object))) {
      context.api().patch(ApiResource.VOLUME, object, FencedNode.listing(fenced).json());
    }
  }

  private Volumes backEnd(ObjectNode object) {
    return context.noting(subject(object), "VolumeDetach");
  }

  /** The attachment is about to go, so the event is on the volume and on its claim. */
  private void warn(ObjectNode object, String reason, String message) {
    context.events().warn(subject(object), reason, message);
    VolumeObject volume = new VolumeObject(object);
    volume
        .claim()
        .map(ref -> new Subject(ApiResource.CLAIM, ref.namespace(), ref.name(), volume.claimUid()))
        .ifPresent(claim -> context.events().warn(claim, reason, message));
  }

  private static Subject subject(ObjectNode object) {
    return Subject.of(ApiResource.VOLUME, object);
  }
}
