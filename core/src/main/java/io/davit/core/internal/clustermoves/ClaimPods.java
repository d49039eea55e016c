package io.davit.core.internal.clustermoves;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.PodObject;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import java.util.List;
import java.util.Optional;

/** The pods that use a claim and have not ended, as of one list. */
record ClaimPods(MoveApi api, List<ObjectNode> all) {
  /** Returns the application's. */
  static ClaimPods of(MoveApi api, ObjectRef claim) {
    return list(api, claim, "!" + WellKnownNames.MOVE);
  }

  /** Returns all, for finding writers: any pod can carry the label of a copy's. */
  static ClaimPods withCopies(MoveApi api, ObjectRef claim) {
    return list(api, claim, "");
  }

  private static ClaimPods list(MoveApi api, ObjectRef claim, String labels) {
    return new ClaimPods(
        api,
        api.list(ApiResource.POD, claim.namespace(), labels, "").stream()
            .filter(pod -> new PodObject(pod).claimKeys().contains(claim.toString()))
            .toList());
  }

  static Optional<String> nodeOf(JsonNode pod) {
    return Json.text(pod.at("/spec/nodeName"));
  }

  static boolean isReady(JsonNode pod) {
    return !Meta.isDeleting(pod)
        && pod.at("/status/conditions")
            .valueStream()
            .filter(condition -> condition.path("type").asText().equals("Ready"))
            .anyMatch(condition -> condition.path("status").asText().equals("True"));
  }

  /** Returns the owner that would replace a pod. */
  static Optional<JsonNode> controllerOf(JsonNode pod) {
    return pod.at("/metadata/ownerReferences")
        .valueStream()
        .filter(owner -> owner.path("controller").asBoolean())
        .findFirst();
  }

  /** Returns those that may have the volume mounted. */
  List<ObjectNode> placed() {
    return all.stream().filter(pod -> nodeOf(pod).isPresent()).toList();
  }

  /** Returns words such as "used by pod db-0". A pod that has no node yet counts too. */
  Optional<String> user() {
    return all.stream().findFirst().map(pod -> "used by pod " + Meta.name(pod));
  }

  Optional<String> node() {
    return placed().stream().findFirst().flatMap(ClaimPods::nodeOf);
  }

  /** Waits until each could be evicted, so that the gate is not closed in vain. */
  Optional<NextStep> awaitBudgets() {
    return evict(placed(), true);
  }

  /**
   * Waits for the pods that were let in before the gate closed, and evicts them if asked to. This
   * list must be newer than the gate. A pod that comes later cannot mount, and is left to wait.
   */
  Optional<NextStep> stop(MoveScene scene, boolean evict) {
    MoveEntry entry = scene.entry;
    if (entry.writers().isEmpty()) {
      int replaced = (int) placed().stream().filter(ClaimPods::comesBack).count();
      return scene.save(
          entry.withWriters(placed().stream().map(Meta::uid).toList()).withReplacements(replaced));
    }
    List<ObjectNode> writers =
        all.stream().filter(pod -> entry.writers().get().contains(Meta.uid(pod))).toList();
    if (writers.isEmpty()) {
      return Optional.empty();
    }
    String names = writers.stream().map(Meta::name).collect(joining(", "));
    String what = (writers.size() == 1 ? "pod " : "pods ") + names + " to end";
    Optional<NextStep> held = evict ? evict(writers, false) : Optional.empty();
    return held.or(() -> NextStep.waitFor(NextStep.Awaited.USERS, what, ""));
  }

  /** Waits until so many are ready. */
  Optional<NextStep> awaitReady(MoveScene scene, int count) {
    if (all.stream().filter(ClaimPods::isReady).count() >= count) {
      return Optional.empty();
    }
    String why =
        all.stream()
            .filter(pod -> !isReady(pod))
            .findFirst()
            .map(pod -> "pod " + Meta.name(pod) + " is not" + PodTrouble.suffix(scene, pod))
            .orElse("not all have been made");
    return NextStep.waitFor(NextStep.Awaited.USERS, "the claim's new pods to be ready", why);
  }

  /** The pod of a Job may be done before anyone sees it ready. */
  private static boolean comesBack(JsonNode pod) {
    return !Meta.isDeleting(pod)
        && controllerOf(pod)
            .filter(owner -> !owner.path("kind").asText().equals("Job"))
            .isPresent();
  }

  private Optional<NextStep> evict(List<ObjectNode> pods, boolean dryRun) {
    for (ObjectNode pod : pods) {
      Optional<String> refusal = Meta.isDeleting(pod) ? Optional.empty() : api.evict(pod, dryRun);
      if (refusal.isPresent()) {
        return NextStep.waitFor(
            NextStep.Awaited.USERS,
            "a disruption budget to let pod " + Meta.name(pod) + " go",
            refusal.get());
      }
    }
    return Optional.empty();
  }
}
