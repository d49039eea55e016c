package io.davit.core.internal.controller;

import static java.util.Objects.requireNonNull;

import io.davit.core.internal.controller.ClusterState.ClaimState;
import io.davit.core.internal.controller.ClusterState.VolumeState;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.NodeAffinity;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns the informers' events into fresh figures of room. None of its methods blocks. */
final class RoomTriggers implements AutoCloseable {
  private final ClusterState state;
  private final CapacityPublisher publisher;
  private final RoomPoller poller;

  /** How much room a volume takes, and on which node if its object says so. */
  record Footprint(long bytes, Optional<String> node) {
    static Footprint of(VolumeObject volume) {
      return new Footprint(
          ClusterState.bytes(volume.json().at("/spec/capacity/storage").asText("")),
          volume.annotation(NodeAffinity.NODE_ANNOTATION).map(String::intern));
    }
  }

  RoomTriggers(ReconcileContext context, TakeOver takeOver, Consumer<String> classImproved) {
    state = context.state();
    publisher = new CapacityPublisher(context);
    poller = new RoomPoller(context, takeOver, publisher::publishSoon, classImproved);
    state.nodes.listen(poller::nodesChanged);
  }

  /** Starts once the classes are listed, since an object with no class counts as obsolete. */
  void start() {
    poller.start();
    publisher.start();
  }

  void pluginsChanged() {
    poller.surveySoon();
    publisher.publishSoon();
  }

  void classChanged(@Nullable ClassObject before, @Nullable ClassObject after) {
    pluginsChanged();
    if (before == null && after != null && after.waitsForConsumer()) {
      publisher.rereadSoon();
    }
  }

  void claimChanged(@Nullable ClaimState before, @Nullable ClaimState after) {
    ClaimObject was = before == null ? null : before.unbound();
    ClaimObject is = after == null ? null : after.unbound();
    if (is == null || is.selectedNode().isPresent()) {
      return;
    }
    Optional<ClassObject> delayed =
        state.classes.find(is.className()).filter(ClassObject::waitsForConsumer);
    if (delayed.isPresent()) {
      publisher.publishSoon();
      if (was != null && was.selectedNode().isPresent()) {
        // It was sent back, so the scheduler's figure for that node was wrong.
        poller.used(delayed.get().provisioner(), was.selectedNode());
      }
    }
  }

  void volumeChanged(@Nullable VolumeState before, @Nullable VolumeState after) {
    VolumeState volume = after == null ? requireNonNull(before) : after;
    if (before == null || after == null || !before.footprint().equals(after.footprint())) {
      poller.used(volume.driver(), volume.footprint().node());
    }
  }

  @Override
  public void close() {
    poller.close();
    publisher.close();
  }
}
