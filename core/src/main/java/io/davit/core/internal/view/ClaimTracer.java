package io.davit.core.internal.view;

import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.volumes.RoomOnOffer;
import io.davit.core.internal.volumes.RoutedVolumes;
import io.davit.core.kubernetes.Health;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Follows claims to their pods. This is the one rule behind a claim's health and explanation. */
final class ClaimTracer {
  private static final int MOST_VOLUMES_NAMED = 3;

  private final Scene scene;
  private final Gaps gaps;
  private final List<ClaimObject> claims;
  private final Warnings warnings;
  private final Optional<Map<String, VolumeObject>> volumes;
  private final Optional<Map<String, List<UserPod>>> users;

  ClaimTracer(Scene scene, List<ClaimObject> claims, Gaps gaps) {
    this.scene = scene;
    this.gaps = gaps;
    this.claims = claims;
    List<String> namespaces = claims.stream().map(one -> one.ref().namespace()).distinct().toList();
    String scope = namespaces.size() == 1 ? namespaces.get(0) : "";
    warnings = new Warnings(scene, scope, gaps);
    volumes =
        gaps.ifAllowed(
            () ->
                scene.volumes().stream().collect(Collectors.toMap(VolumeObject::name, one -> one)));
    users = gaps.ifAllowed(() -> byClaim(scene.pods(scope)));
  }

  private static Map<String, List<UserPod>> byClaim(List<UserPod> pods) {
    Map<String, List<UserPod>> byClaim = new HashMap<>();
    for (UserPod pod : pods) {
      Set.copyOf(pod.claimKeys())
          .forEach(key -> byClaim.computeIfAbsent(key, any -> new ArrayList<>()).add(pod));
    }
    return byClaim;
  }

  /** Traces the claims as far as the API server knows. */
  List<ClaimTrace> withoutAgents() {
    return trace(Map.of());
  }

  /** Also has the agents check and measure the mounts. */
  List<ClaimTrace> withAgents() {
    Map<String, AgentSurvey.Question> questions = new HashMap<>();
    for (ClaimObject claim : claims) {
      volumeOf(claim)
          .filter(scene::isOurs)
          .ifPresent(volume -> addQuestions(claim, volume, questions));
    }
    return trace(AgentSurvey.ask(scene, questions, true, gaps));
  }

  private void addQuestions(
      ClaimObject claim, VolumeObject volume, Map<String, AgentSurvey.Question> questions) {
    usersOf(claim).stream()
        .flatMap(pod -> pod.node().stream())
        .forEach(
            node ->
                questions
                    .computeIfAbsent(
                        node,
                        any ->
                            new AgentSurvey.Question(
                                volume.driver().orElseThrow(), new TreeSet<>()))
                    .handles()
                    .add(volume.handle()));
  }

  private List<ClaimTrace> trace(Map<String, AgentSurvey.Answer> answers) {
    PodSteps podSteps = new PodSteps(scene, warnings, answers, gaps);
    return claims.stream().map(claim -> trace(claim, podSteps)).toList();
  }

  private ClaimTrace trace(ClaimObject claim, PodSteps podSteps) {
    Optional<VolumeObject> volume = volumeOf(claim);
    Optional<String> location = volume.flatMap(this::locationOf);
    List<UserPod> pods = usersOf(claim);
    List<Step> steps = new ArrayList<>(List.of(provisioning(claim, volume, location)));
    if (volume.isPresent()) {
      growth(claim).ifPresent(steps::add);
      if (users.isEmpty()) {
        steps.add(new Step(Step.MOUNT, Health.UNKNOWN, "you may not list its pods"));
      } else if (pods.isEmpty()) {
        steps.add(new Step(Step.MOUNT, Health.UNUSED, "no pod uses it"));
      }
      pods.forEach(pod -> steps.addAll(podSteps.of(claim, volume.get(), pod)));
    }
    OptionalLong used =
        volume.map(found -> podSteps.usedBytes(found, pods)).orElse(OptionalLong.empty());
    return new ClaimTrace(claim, pods, steps, used, location);
  }

  private Step provisioning(
      ClaimObject claim, Optional<VolumeObject> volume, Optional<String> location) {
    if (claim.is(Phase.PENDING)) {
      return pending(claim);
    }
    String name = claim.volumeName().orElse("");
    if (volume.isPresent()) {
      return provisioning(
          Health.OK, location.map("its data is at "::concat).orElse("it has volume " + name));
    }
    return volumes.isPresent()
        ? provisioning(Health.FAILING, "its volume " + name + " no longer exists")
        : provisioning(Health.UNKNOWN, "you may not list volumes");
  }

  private Step pending(ClaimObject claim) {
    Optional<ClassObject> itsClass =
        gaps.ifAllowed(scene::classes).orElse(List.of()).stream()
            .filter(one -> one.name().equals(claim.className()))
            .findAny();
    Optional<String> failure =
        warnings
            .latest(claim, Set.of("ProvisioningFailed", WellKnownNames.NO_ROOM), any -> true)
            .or(() -> itsClass.flatMap(found -> refusal(claim, found)));
    if (failure.isPresent()) {
      return provisioning(
          Health.FAILING,
          failure.get() + (RoomOnOffer.isToldIn(failure.get()) ? releasedVolumesOf(claim) : ""));
    }
    if (itsClass.filter(ClassObject::waitsForConsumer).isPresent()
        && claim.selectedNode().isEmpty()
        && users.isPresent()) {
      return usersOf(claim).stream()
          .map(PodSteps::unscheduled)
          .min(Comparator.comparing(Step::health))
          .orElseGet(() -> provisioning(Health.UNUSED, "it waits for its first pod"));
    }
    if (!warnings.areVisible()) {
      return provisioning(Health.UNKNOWN, "it is Pending, and you may not list its events");
    }
    return provisioning(
        Health.WAITING,
        warnings
            .latest(claim, "FailedBinding")
            .orElse("no failure is reported; davit doctor says whether a controller runs"));
  }

  /** Nothing else shows that a volume whose claim has gone still takes room. */
  private String releasedVolumesOf(ClaimObject claim) {
    String largest =
        volumes.orElse(Map.of()).values().stream()
            .filter(volume -> volume.isReleased() && volume.className().equals(claim.className()))
            .sorted(
                Comparator.comparingLong(VolumeObject::capacityBytes)
                    .reversed()
                    .thenComparing(VolumeObject::name))
            .limit(MOST_VOLUMES_NAMED)
            .map(
                volume ->
                    "%s (%s, from %s)"
                        .formatted(
                            volume.name(), Sizes.format(volume.capacityBytes()), volume.claimKey()))
            .collect(Collectors.joining(", "));
    return largest.isEmpty() ? "" : "; Released volumes of the class still take room: " + largest;
  }

  /** Finds what the controller would refuse, even if it is down or its event has expired. */
  private Optional<String> refusal(ClaimObject claim, ClassObject itsClass) {
    if (claim.volumeName().isPresent()
        || claim.hasSelector()
        || !scene.isOurs(itsClass.provisioner())
        || scene.runtime().findPlugin(itsClass.provisioner()).isEmpty()) {
      return Optional.empty();
    }
    try {
      scene.runtime().validate(claim.withoutDataSource().toSpec(itsClass));
      return Optional.empty();
    } catch (StorageException e) {
      return Optional.of(e.getMessage());
    }
  }

  private static Step provisioning(Health health, String text) {
    return new Step(Step.PROVISIONING, health, text);
  }

  private Optional<Step> growth(ClaimObject claim) {
    if (claim.capacity().isEmpty() || claim.requestBytes() <= Sizes.parse(claim.capacity())) {
      return Optional.empty();
    }
    return warnings
        .latest(claim, "VolumeResizeFailed")
        .map(why -> new Step(Step.GROWTH, Health.DEGRADED, why));
  }

  private Optional<String> locationOf(VolumeObject volume) {
    Optional<String> handle = volume.driver().map(driver -> driver + ":" + volume.handle());
    if (!scene.isOurs(volume)) {
      return handle;
    }
    try {
      Volume read = PersistentVolumes.readCsi(volume.json());
      return RoutedVolumes.locationOf(scene.runtime(), read)
          .or(() -> handle)
          .map(place -> read.node().map(node -> node + ":" + place).orElse(place));
    } catch (StorageException pluginMissingOrVolumeInvalid) {
      return handle;
    }
  }

  private Optional<VolumeObject> volumeOf(ClaimObject claim) {
    return claim.is(Phase.PENDING)
        ? Optional.empty()
        : claim.volumeName().flatMap(name -> volumes.map(all -> all.get(name)));
  }

  private List<UserPod> usersOf(ClaimObject claim) {
    return users.orElse(Map.of()).getOrDefault(claim.ref().toString(), List.of());
  }
}
