package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.mirror.PassResult;
import io.davit.core.internal.objects.ClaimObject;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs one Job in each round, and follows its log. A Job is made suspended, and starts only once
 * the entry has its UID. So a run that lags behind cannot start a second copy.
 */
final class CopyJobs {
  /** The pod of a live pass keeps a deleted claim from going, also when it has ended. */
  private static final int KEPT_SECONDS = 600;

  private static final int MOST_LOST = 3;
  private static final PassResult UNKNOWN = new PassResult(false, 0, 0, 0, Duration.ZERO);

  private final Duration timeout;
  private boolean inherited = true;
  private int lost;
  private @Nullable PodLog log;

  /** Takes how long a pass may make no progress. */
  CopyJobs(Duration timeout) {
    this.timeout = timeout;
  }

  /** Deletes the Jobs of earlier rounds. Kubernetes then removes their pods. */
  static Optional<NextStep> removeOld(MoveScene scene) {
    for (ObjectNode job : scene.listOwned(ApiResource.JOB)) {
      String round = Meta.name(job).replaceFirst(".*-", "");
      if (!Meta.isDeleting(job)
          && round.matches("\\d{1,9}")
          && Integer.parseInt(round) < scene.entry.round()) {
        scene.api.delete(ApiResource.JOB, job);
        return NextStep.AGAIN;
      }
    }
    return Optional.empty();
  }

  /** Waits until no pod of an earlier round is left. */
  static Optional<NextStep> awaitNone(MoveScene scene) {
    return removeOld(scene)
        .or(
            () ->
                scene.listOwned(ApiResource.POD).stream()
                    .findFirst()
                    .flatMap(
                        pod ->
                            NextStep.waitFor(
                                NextStep.Awaited.TARGET, "pod " + Meta.name(pod) + " to go", "")));
  }

  /** Takes this round's Job one step further, and at its end calls the function. */
  Optional<NextStep> run(
      MoveScene scene, CopyPod wanted, Function<PassResult, Optional<NextStep>> done) {
    MoveEntry entry = scene.entry;
    String name = entry.objectName(String.valueOf(entry.round()));
    Optional<ObjectNode> found = scene.api.find(ApiResource.JOB, scene.namespace, name);
    boolean mayBeStale = inherited;
    inherited = false;
    if (entry.jobUid().isEmpty()) {
      if (found.isEmpty()) {
        return awaitNone(scene).or(() -> create(scene, name, wanted));
      }
      boolean usable = isSuspended(found.get()) && wanted.isRunBy(found.get());
      return scene.save(usable ? entry.withJob(Meta.uid(found.get())) : entry.nextRound());
    }
    if (found.filter(job -> Meta.uid(job).equals(entry.jobUid())).isEmpty()) {
      return repeat(scene, "its Job was deleted");
    }
    ObjectNode job = found.get();
    // The run that made it may have had another image, limit or check.
    if (mayBeStale && !wanted.isRunBy(job)) {
      return scene.save(entry.nextRound());
    }
    if (isSuspended(job)) {
      job.withObjectProperty("spec").put("suspend", false);
      scene.api.update(ApiResource.JOB, job);
      return NextStep.AGAIN;
    }
    Optional<ObjectNode> pod =
        scene.listOwned(ApiResource.POD).stream()
            .filter(
                one -> one.at("/metadata/ownerReferences/0/uid").asText().equals(entry.jobUid()))
            .findFirst();
    if (pod.isPresent()) {
      return PodTrouble.hopeless(pod.get(), wanted.image())
          .flatMap(NextStep::fail)
          .or(() -> follow(scene, pod.get(), done));
    }
    return job.at("/status/failed").asInt() + job.at("/status/succeeded").asInt() > 0
        ? repeat(scene, "its pod was deleted")
        : awaitStart(scene.warningAbout(job));
  }

  private Optional<NextStep> follow(
      MoveScene scene, ObjectNode pod, Function<PassResult, Optional<NextStep>> done) {
    JsonNode state = pod.at("/status/containerStatuses/0/state");
    if (!state.has("running") && !state.has("terminated")) {
      return pod.at("/status/phase").asText().equals("Failed")
          ? repeat(scene, pod.at("/status/message").asText("its pod has failed"))
          : awaitStart(startTrouble(scene, pod));
    }
    if (log == null || !log.isOf(pod)) {
      log = new PodLog(scene, pod);
    }
    log.read();
    if (state.has("running")) {
      return log.stall(timeout)
          .flatMap(NextStep::fail)
          .or(() -> NextStep.waitFor(NextStep.Awaited.PASS, "the copy", ""));
    }
    int code = state.at("/terminated/exitCode").asInt();
    if (code == 0) {
      return done.apply(log.result().orElse(UNKNOWN));
    }
    if (code > 128 && !log.hasFailed()) {
      return repeat(scene, "its pod was killed: " + state.at("/terminated/reason").asText());
    }
    return NextStep.fail(log.failure(code));
  }

  /** The scheduler says only that a claim is unbound, and the claim's events say why. */
  private static String startTrouble(MoveScene scene, ObjectNode pod) {
    return new TemporaryClaims(scene)
        .target()
        .filter(claim -> new ClaimObject(claim).volumeName().isEmpty())
        .map(scene::warningAbout)
        .filter(warning -> !warning.isEmpty())
        .orElseGet(() -> PodTrouble.of(scene, pod));
  }

  private static Optional<NextStep> awaitStart(String why) {
    return NextStep.waitFor(NextStep.Awaited.TARGET, "the copy's pod to start", why);
  }

  private Optional<NextStep> repeat(MoveScene scene, String why) {
    if (lost + 1 == MOST_LOST) {
      return NextStep.fail(
          ErrorKind.FAILED.error("the copy was cut short %d times; at last, %s", MOST_LOST, why));
    }
    scene.save(scene.entry.nextRound());
    lost++;
    scene.listener.notice("the pass is repeated, since " + why);
    return NextStep.AGAIN;
  }

  private static Optional<NextStep> create(MoveScene scene, String name, CopyPod wanted) {
    ObjectNode pod = wanted.admitted(scene.api);
    pod.retain("metadata", "spec").withObjectProperty("metadata").retain("labels", "annotations");
    ObjectNode job = MoveScene.owned(scene.entry, ApiResource.JOB, name);
    job.putObject("spec").put("suspend", true).put("backoffLimit", 0).set("template", pod);
    if (wanted.source().equals(Optional.of(scene.entry.claim().name()))) {
      job.withObjectProperty("spec").put("ttlSecondsAfterFinished", KEPT_SECONDS);
    }
    return scene.save(scene.entry.withJob(Meta.uid(scene.api.create(ApiResource.JOB, job))));
  }

  private static boolean isSuspended(JsonNode job) {
    return job.at("/spec/suspend").asBoolean();
  }
}
