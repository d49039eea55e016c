package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.mirror.PassResult;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.ssh.relay.RelayEnd;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs one Job or one pair in each round, and follows its log. A Job is made suspended, and starts
 * only once the entry has its UID. So a run that lags behind cannot start a second copy.
 */
final class CopyJobs {
  /** The pod of a live pass keeps a deleted claim from going, also when it has ended. */
  private static final int KEPT_SECONDS = 600;

  private static final int MOST_LOST = 3;
  private static final String SOURCE_LOST = "the old volume's pod has ended";
  private static final PassResult UNKNOWN = new PassResult(false, 0, 0, 0, Duration.ZERO);

  private final Duration timeout;
  private boolean inherited = true;
  private int lost;
  private String keyedJob = "";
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
    return drive(scene, wanted, pod -> follow(scene, pod, done));
  }

  /** The same for a pair of Jobs. The second is made once the first one's pod has an address. */
  Optional<NextStep> run(
      MoveScene scene, PodPair pair, Function<PassResult, Optional<NextStep>> done) {
    if (!scene.entry.peerJobUid().isEmpty()) {
      return drive(scene, pair.target(""), pod -> followPair(scene, pod, done));
    }
    return drive(
        scene,
        pair.source(),
        pod -> {
          Optional<String> address = CopyRelay.addressOf(pod);
          if (address.isPresent()) {
            return drive(scene, pair.target(address.get()), unused -> NextStep.AGAIN);
          }
          return hasEnded(pod) || pod.at("/status/phase").asText().equals("Failed")
              ? repeat(scene, SOURCE_LOST)
              : NextStep.waitFor(
                  NextStep.Awaited.TARGET,
                  "the old volume's pod to start",
                  PodTrouble.of(scene, pod));
        });
  }

  /** Has a Job made, recorded and started, and then hands its pod on. */
  private Optional<NextStep> drive(
      MoveScene scene, CopyPod wanted, Function<ObjectNode, Optional<NextStep>> next) {
    MoveEntry entry = scene.entry;
    boolean isPeer = wanted.relay().isPresent() && !wanted.serves();
    String uid = isPeer ? entry.peerJobUid() : entry.jobUid();
    Function<JsonNode, Optional<NextStep>> record =
        job -> scene.save(isPeer ? entry.withPeerJob(Meta.uid(job)) : entry.withJob(Meta.uid(job)));
    String name = entry.objectName((wanted.serves() ? "from-" : "") + entry.round());
    Optional<ObjectNode> found = scene.api.find(ApiResource.JOB, scene.namespace, name);
    boolean mayBeStale = inherited;
    inherited = false;
    if (uid.isEmpty()) {
      if (found.isEmpty()) {
        Optional<NextStep> held = isPeer ? Optional.empty() : awaitNone(scene);
        return held.or(() -> record.apply(create(scene, name, wanted)));
      }
      boolean usable = isSuspended(found.get()) && wanted.isRunBy(found.get());
      return usable ? record.apply(found.get()) : scene.save(entry.nextRound());
    }
    if (found.filter(job -> Meta.uid(job).equals(uid)).isEmpty()) {
      return repeat(scene, "its Job was deleted");
    }
    ObjectNode job = found.get();
    // The run that made it may have had another image, limit or check.
    if (mayBeStale && !wanted.isRunBy(job)) {
      return scene.save(entry.nextRound());
    }
    if (isSuspended(job)) {
      if (wanted.serves() && !makeKeys(scene, job)) {
        return scene.save(entry.nextRound());
      }
      job.withObjectProperty("spec").put("suspend", false);
      scene.api.update(ApiResource.JOB, job);
      return NextStep.AGAIN;
    }
    Optional<ObjectNode> pod = podOf(scene, uid);
    if (pod.isPresent()) {
      return PodTrouble.hopeless(pod.get(), wanted.image())
          .or(() -> wanted.relay().flatMap(relay -> relay.hopeless(pod.get())))
          .flatMap(NextStep::fail)
          .or(() -> next.apply(pod.get()));
    }
    return job.at("/status/failed").asInt() + job.at("/status/succeeded").asInt() > 0
        ? repeat(scene, "its pod was deleted")
        : awaitStart(scene.warningAbout(job));
  }

  /** Returns false if the Secret is there already. No run reads one, so it could be anyone's. */
  private boolean makeKeys(MoveScene scene, ObjectNode job) {
    if (!keyedJob.equals(Meta.uid(job))) {
      try {
        scene.api.create(ApiResource.SECRET, CopyRelay.secretFor(scene.entry, job));
      } catch (StorageException e) {
        if (e.kind() != ErrorKind.ALREADY_EXISTS) {
          throw e;
        }
        return false;
      }
      keyedJob = Meta.uid(job);
    }
    return true;
  }

  private static Optional<ObjectNode> podOf(MoveScene scene, String jobUid) {
    return scene.listOwned(ApiResource.POD).stream()
        .filter(one -> one.at("/metadata/ownerReferences/0/uid").asText().equals(jobUid))
        .findFirst();
  }

  private static boolean hasEnded(JsonNode pod) {
    return PodTrouble.stateOf(pod, CopyPod.CONTAINER).has("terminated") || CopyRelay.wasKilled(pod);
  }

  /** The source's pod ends with the pass, so its end counts only if the pass has not reached it. */
  private Optional<NextStep> followPair(
      MoveScene scene, ObjectNode pod, Function<PassResult, Optional<NextStep>> done) {
    JsonNode state = PodTrouble.stateOf(pod, CopyPod.CONTAINER);
    int code = state.at("/terminated/exitCode").asInt(-1);
    if (code != 0 && CopyRelay.wasKilled(pod)) {
      return repeat(scene, "its relay was killed");
    }
    boolean started = state.has("running") || state.has("terminated");
    if ((!started || code == RelayEnd.UNREACHABLE)
        && podOf(scene, scene.entry.jobUid())
            .filter(
                source -> (!started && isSound(source)) || CopyRelay.addressOf(source).isPresent())
            .isEmpty()) {
      return repeat(scene, SOURCE_LOST);
    }
    Optional<NextStep> next = follow(scene, pod, done);
    if (!(next.orElseThrow() instanceof NextStep.Fail failure)) {
      return next;
    }
    String why = String.valueOf(failure.error().getMessage());
    return switch (code) {
      case RelayEnd.BROKEN -> repeat(scene, why);
      case RelayEnd.UNREACHABLE ->
          NextStep.fail(
              ErrorKind.UNAVAILABLE.error("%s: %s", why, CopyRelay.policyAdvice(scene.namespace)));
      default -> next;
    };
  }

  /** One that has ended well counts: the news of a short pass may come from its node first. */
  private static boolean isSound(JsonNode source) {
    return !Meta.isDeleting(source)
        && !CopyRelay.wasKilled(source)
        && PodTrouble.stateOf(source, CopyPod.CONTAINER).at("/terminated/exitCode").asInt() == 0
        && !source.at("/status/phase").asText().equals("Failed");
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

  private static ObjectNode create(MoveScene scene, String name, CopyPod wanted) {
    ObjectNode pod = RootPod.template(wanted.admitted(scene.api));
    ObjectNode job = MoveScene.owned(scene.entry, ApiResource.JOB, name);
    job.putObject("spec").put("suspend", true).put("backoffLimit", 0).set("template", pod);
    if (wanted.source().equals(Optional.of(scene.entry.claim().name()))) {
      job.withObjectProperty("spec").put("ttlSecondsAfterFinished", KEPT_SECONDS);
    }
    return scene.api.create(ApiResource.JOB, job);
  }

  private static boolean isSuspended(JsonNode job) {
    return job.at("/spec/suspend").asBoolean();
  }
}
