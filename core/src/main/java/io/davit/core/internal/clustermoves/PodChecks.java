package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.PodObject;
import io.davit.core.internal.moving.PlannedMove;
import io.davit.core.internal.objects.LabelSelector;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Optional;

/** Adds to a plan what follows from the claim's pods. */
record PodChecks(MoveApi api, PlannedMove plan, ClaimPods pods, VolumeObject volume) {
  void run(boolean evict) {
    pods.placed().forEach(pod -> plan.user("pod " + Meta.name(pod)));
    if (volume.volumeMode() == VolumeMode.FILESYSTEM) {
      measure()
          .ifPresentOrElse(
              plan::used,
              () ->
                  plan.note(
                      "how much it holds is unknown until the first pass, which checks that it fits"));
    }
    if (evict && !pods.placed().isEmpty()) {
      try {
        pods.placed().forEach(this::checkEviction);
        api.list(ApiResource.BUDGET, plan.claim().namespace(), "", "").forEach(this::checkBudget);
      } catch (StorageException e) {
        if (e.kind() != ErrorKind.DENIED) {
          throw e;
        }
        plan.block(e.kind(), e.getMessage());
      }
    }
  }

  /** Kubelet measures a file system, and one larger than the volume holds others' files too. */
  private Optional<Long> measure() {
    try {
      return pods.node().stream()
          .flatMap(node -> api.stats(node).path("pods").valueStream())
          .flatMap(pod -> pod.path("volume").valueStream())
          .filter(stats -> stats.at("/pvcRef/namespace").asText().equals(plan.claim().namespace()))
          .filter(stats -> stats.at("/pvcRef/name").asText().equals(plan.claim().name()))
          .filter(stats -> stats.path("capacityBytes").asLong() <= volume.capacityBytes())
          .filter(stats -> stats.has("usedBytes"))
          .map(stats -> stats.path("usedBytes").asLong())
          .findFirst();
    } catch (StorageException e) {
      return Optional.empty();
    }
  }

  private void checkEviction(ObjectNode pod) {
    api.evict(pod, true)
        .ifPresent(
            why ->
                plan.note(
                    "the move will wait until pod %s can be evicted: %s"
                        .formatted(Meta.name(pod), why)));
    if (ClaimPods.controllerOf(pod).isEmpty()) {
      plan.note("nothing will replace pod %s after its eviction".formatted(Meta.name(pod)));
    }
  }

  /** All of the claim's pods must be down at once, and none comes back before the swap. */
  private void checkBudget(ObjectNode budget) {
    JsonNode selector = budget.at("/spec/selector");
    JsonNode status = budget.path("status");
    long covered =
        pods.placed().stream()
            .filter(ClaimPods::isReady)
            .filter(pod -> new LabelSelector(selector).unmet(new PodObject(pod).labels()).isEmpty())
            .count();
    long most =
        Math.max(0, status.path("expectedPods").asLong() - status.path("desiredHealthy").asLong());
    if (selector.isObject() && status.path("expectedPods").asLong() > 0 && covered > most) {
      plan.block(
          ErrorKind.BUSY,
          "the disruption budget %s lets at most %d pods be down, and %d of them must stop: relax it, or leave out --evict and stop them yourself"
              .formatted(Meta.name(budget), most, covered));
    }
  }
}
