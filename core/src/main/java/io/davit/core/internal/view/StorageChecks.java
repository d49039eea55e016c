package io.davit.core.internal.view;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.audit.BackEndSurvey;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.cluster.StoredSnapshotIntent;
import io.davit.core.internal.clustermoves.LatestEvent;
import io.davit.core.internal.clustermoves.MoveReports;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.KubeObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.kubernetes.ClusterMount;
import io.davit.core.moves.MoveInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Checks what Davit looks after: back ends, claims, unfinished work, mounts and moves. */
record StorageChecks(Scene scene) {
  /** A step that takes longer with no failure to show is worth a look. */
  private static final Duration STUCK = Duration.ofMinutes(5);

  void backEnds(CheckResult found) {
    List<BackEndSurvey.Answer> answers =
        BackEndSurvey.of(scene.api, scene.identifiedRuntime(), scene.givenNamespace);
    List<String> asked = new ArrayList<>();
    for (BackEndSurvey.Answer answer : answers) {
      String subject = "class " + answer.className();
      answer
          .fullPools()
          .forEach(
              pool ->
                  found.problem(
                      subject + answer.node().map(" on node "::concat).orElse("") + ": " + pool));
      Optional<StorageException> failure = answer.failure();
      if (failure.filter(error -> error.kind() == ErrorKind.UNSUPPORTED).isPresent()) {
        asked.add("not %s (%s)".formatted(subject, failure.get().getMessage()));
        scene.classes().stream()
            .filter(one -> one.name().equals(answer.className()))
            .forEach(one -> notAsked(one, failure.get(), found));
        continue;
      }
      asked.add(subject);
      failure.ifPresent(
          error ->
              found.problem(
                  "%s%s: %s"
                      .formatted(
                          subject,
                          answer.node().isEmpty() ? ", asked from this machine" : "",
                          Gaps.describe(error))));
    }
    found.saw(
        asked.isEmpty()
            ? "no class is Davit's"
            : asked.stream().distinct().collect(Collectors.joining(", ")));
  }

  /** A missing plugin is a gap, since the user can close it. */
  private void notAsked(ClassObject storageClass, StorageException why, CheckResult found) {
    String subject = "class " + storageClass.name();
    if (scene.runtime().findPlugin(storageClass.provisioner()).isEmpty()) {
      found.gaps.add(subject + " is not checked: " + why.getMessage());
    }
    outageOf(storageClass, found.gaps)
        .ifPresent(text -> found.problem(subject + ", as the controller last reported: " + text));
  }

  /** Returns what the controller's last event on a class says, if that is of an outage. */
  private Optional<String> outageOf(ClassObject storageClass, Gaps gaps) {
    String fields = "involvedObject.uid=" + storageClass.uid();
    return gaps
        .ifAllowed(() -> scene.list(ApiResource.EVENT, "default", "", fields))
        .orElse(List.of())
        .stream()
        .filter(event -> event.path("reason").asText().startsWith("BackEnd"))
        .max(Comparator.comparing(LatestEvent::timeOf))
        .filter(event -> event.path("type").asText().equals("Warning"))
        .map(Warnings::message);
  }

  void claims(CheckResult found) {
    List<ClaimObject> claims = ownClaims(scene);
    List<VolumeObject> volumes = scene.volumes().stream().filter(scene::isOurs).toList();
    found.saw(claims.size(), "claim", "claims");
    found.saw(volumes.size(), "volume", "volumes");
    if (!claims.isEmpty()) {
      new ClaimTracer(scene, claims, found.gaps)
          .withoutAgents().stream()
              .filter(StorageChecks::isStuck)
              .forEach(
                  trace ->
                      found.problem(
                          "claim %s: %s".formatted(trace.claim(), trace.reason().orElseThrow())));
    }
    Warnings warnings = new Warnings(scene, "", found.gaps);
    for (VolumeObject volume : volumes) {
      if (volume.isReleased() && volume.reclaimPolicy().equals(VolumeObject.DELETE)) {
        warnings
            .latest(volume, "VolumeFailedDelete")
            .ifPresent(
                why -> found.problem("volume %s is not deleted: %s".formatted(volume.name(), why)));
      }
    }
  }

  /** Returns the claims that are Davit's, and those whose class or volume does not exist. */
  static List<ClaimObject> ownClaims(Scene scene) {
    Set<String> otherClasses =
        scene.classes().stream()
            .filter(one -> !scene.isOurs(one.provisioner()))
            .map(ClassObject::name)
            .collect(Collectors.toSet());
    Map<String, Boolean> isOurs =
        scene.volumes().stream().collect(Collectors.toMap(VolumeObject::name, scene::isOurs));
    return scene.list(ApiResource.CLAIM, "").stream()
        .map(ClaimObject::new)
        .filter(
            claim ->
                claim
                    .volumeName()
                    .map(isOurs::get)
                    .orElseGet(() -> !otherClasses.contains(claim.className())))
        .toList();
  }

  private static boolean isStuck(ClaimTrace trace) {
    return switch (trace.health()) {
      case FAILING, DEGRADED -> true;
      case WAITING ->
          isOld(trace.object())
              && trace.users().stream()
                  .filter(pod -> !pod.hasStarted())
                  .allMatch(StorageChecks::isOld);
      default -> false;
    };
  }

  private static boolean isOld(KubeObject object) {
    return object.createdAt().filter(time -> time.isBefore(Instant.now().minus(STUCK))).isPresent();
  }

  void intents(CheckResult found) {
    List<ObjectNode> volumes = StoredIntent.configMaps(scene.api, scene.namespace());
    List<ObjectNode> snapshots = StoredSnapshotIntent.configMaps(scene.api, scene.namespace());
    found.saw(volumes.size(), "unfinished volume", "unfinished volumes");
    found.saw(snapshots.size(), "unfinished snapshot", "unfinished snapshots");
    volumes.forEach(
        one ->
            intent(
                one,
                found,
                () ->
                    StoredIntent.read(one)
                        .spec()
                        .claim()
                        .map(claim -> "the volume of claim " + claim)
                        .orElse("a volume")));
    snapshots.forEach(
        one ->
            intent(one, found, () -> "snapshot " + StoredSnapshotIntent.read(one).snapshotKey()));
  }

  private static void intent(ObjectNode configMap, CheckResult found, Supplier<String> subject) {
    KubeObject object = () -> configMap;
    try {
      String what = subject.get();
      if (isOld(object)) {
        found.problem(
            "%s has been unfinished since %s (ConfigMap %s); unless it is a long copy, the controller's log says why"
                .formatted(what, object.createdAt().orElseThrow(), Meta.key(configMap)));
      }
    } catch (StorageException unreadable) {
      found.problem(unreadable.getMessage());
    }
  }

  void mounts(CheckResult found) {
    List<ClusterMount> mounts =
        new ClusterMounts(scene, found.gaps)
            .list(false).stream().filter(mount -> mount.target().isPresent()).toList();
    found.saw(mounts.size(), "mount", "mounts");
    for (ClusterMount mount : mounts) {
      mount
          .reason()
          .ifPresent(
              why ->
                  found.problem(
                      "%s, %s on node %s: %s"
                          .formatted(
                              mount
                                  .claim()
                                  .map(claim -> "claim " + claim)
                                  .orElse("a volume with no claim"),
                              mount
                                  .pod()
                                  .map(pod -> "pod " + pod.name())
                                  .or(mount::target)
                                  .orElseThrow(),
                              mount.node(),
                              why)));
    }
  }

  void moves(CheckResult found) {
    List<? extends MoveInfo> open =
        new MoveReports(scene.api)
            .open(scene.namespace(), (name, why) -> found.problem(name + ": " + why));
    found.saw(open.size(), "open move", "open moves");
    open.forEach(move -> found.problem(move.describe()));
  }
}
