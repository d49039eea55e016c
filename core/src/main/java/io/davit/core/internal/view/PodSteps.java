package io.davit.core.internal.view;

import io.davit.api.ObjectRef;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.AttachmentObject;
import io.davit.core.internal.clustermoves.LatestEvent;
import io.davit.core.internal.nodecalls.NodeMounts;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.kubernetes.Health;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** The steps that bring a bound volume to one pod: scheduling, attachment and mount. */
final class PodSteps {
  static final String NO_RECORD = "the agent has no record of its mount";

  private static final Set<String> MOUNT_FAILURES = Set.of("FailedMount", "FailedMapVolume");

  private final Scene scene;
  private final Warnings warnings;
  private final Map<String, AgentSurvey.Answer> answers;
  private final Gaps gaps;

  /** Takes the answers of the nodes that were asked. */
  PodSteps(Scene scene, Warnings warnings, Map<String, AgentSurvey.Answer> answers, Gaps gaps) {
    this.scene = scene;
    this.warnings = warnings;
    this.answers = answers;
    this.gaps = gaps;
  }

  /** Ends at the step that holds the pod back. */
  List<Step> of(ClaimObject claim, VolumeObject volume, UserPod pod) {
    if (pod.node().isEmpty()) {
      return List.of(unscheduled(pod));
    }
    Step attachment = attachment(volume, pod, pod.node().get());
    return attachment.blocks()
        ? List.of(attachment)
        : List.of(attachment, mount(claim, volume, pod));
  }

  static Step unscheduled(UserPod pod) {
    return pod.whyUnscheduled()
        .map(why -> new Step(Step.SCHEDULING, Health.FAILING, pod + ": " + why))
        .orElseGet(() -> new Step(Step.SCHEDULING, Health.WAITING, pod + " has no node yet"));
  }

  OptionalLong usedBytes(VolumeObject volume, List<UserPod> pods) {
    return pods.stream()
        .flatMap(pod -> mountOf(volume, pod).stream())
        .flatMapToLong(mount -> mount.usedBytes().stream())
        .max();
  }

  private Step attachment(VolumeObject volume, UserPod pod, String node) {
    if (pod.hasStarted()) {
      return new Step(Step.ATTACHMENT, Health.OK, pod + " has started");
    }
    Optional<String> refused = warnings.latest(pod, Set.of("FailedAttachVolume"), about(volume));
    return gaps.ifAllowed(() -> attachment(volume, node, refused))
        .orElseGet(
            () ->
                refused
                    .map(why -> new Step(Step.ATTACHMENT, Health.FAILING, pod + ": " + why))
                    .orElse(
                        new Step(
                            Step.ATTACHMENT, Health.UNKNOWN, "you may not look at attachments")));
  }

  private Step attachment(VolumeObject volume, String node, Optional<String> refused) {
    // Kubernetes attaches the volumes of a driver that has no CSIDriver.
    boolean needed =
        volume
            .driver()
            .map(
                driver ->
                    scene
                        .csiDriver(driver)
                        .map(found -> found.at("/spec/attachRequired").asBoolean(true))
                        .orElse(true))
            .orElse(refused.isPresent());
    if (!needed) {
      return new Step(Step.ATTACHMENT, Health.OK, "its driver needs none");
    }
    Optional<AttachmentObject> found =
        scene.list(ApiResource.ATTACHMENT, "").stream()
            .map(AttachmentObject::new)
            .filter(one -> one.volumeName().equals(volume.name()) && one.nodeName().equals(node))
            .findAny();
    if (found.filter(AttachmentObject::isAttached).isPresent()) {
      return new Step(Step.ATTACHMENT, Health.OK, "it is attached to node " + node);
    }
    return found
        .flatMap(one -> Json.text(one.json().at("/status/attachError/message")))
        .or(() -> refused)
        .map(why -> new Step(Step.ATTACHMENT, Health.FAILING, "node " + node + ": " + why))
        .orElse(
            new Step(
                Step.ATTACHMENT, Health.WAITING, "it is not attached to node " + node + " yet"));
  }

  private Step mount(ClaimObject claim, VolumeObject volume, UserPod pod) {
    Optional<NodeMounts.Mounted> mounted = mountOf(volume, pod);
    if (mounted.flatMap(NodeMounts.Mounted::problem).isEmpty() && holdsDeadMount(claim, pod)) {
      return mount(
          Health.FAILING,
          pod,
          "its mount died and was repaired, which it sees only once it has been started anew");
    }
    if (mounted.isPresent()) {
      MountState state = MountState.of(mounted.get());
      if (state.health() == Health.OK && !warnings.areVisible()) {
        return mount(Health.UNKNOWN, pod, "it answers, but only an event would tell of a repair");
      }
      return mount(state.health(), pod, state.reason().orElse("it answers"));
    }
    Optional<AgentSurvey.Answer> answer = answerFor(volume, pod);
    Optional<String> silence = answer.flatMap(AgentSurvey.Answer::failure);
    if (!pod.hasStarted()) {
      return warnings
          .latest(pod, MOUNT_FAILURES, about(volume))
          .map(why -> mount(Health.FAILING, pod, why))
          .or(() -> silence.map(why -> new Step(Step.MOUNT, Health.UNKNOWN, why)))
          .orElseGet(
              () ->
                  warnings.areVisible()
                      ? mount(Health.WAITING, pod, "it has not started, and no failure is reported")
                      : mount(
                          Health.UNKNOWN,
                          pod,
                          "it has not started, and you may not list its events"));
    }
    if (answer.isEmpty()) {
      return mount(Health.UNCHECKED, pod, "no agent of Davit's was asked");
    }
    if (silence.isPresent()) {
      return new Step(Step.MOUNT, Health.UNKNOWN, silence.get());
    }
    if (pod.isBeingDeleted()) {
      return mount(Health.UNUSED, pod, "it is ending");
    }
    gaps.add(unrecorded(claim.ref(), pod));
    return mount(Health.UNKNOWN, pod, NO_RECORD);
  }

  /** Returns the gap for a running pod whose mount nobody checks or repairs. */
  static String unrecorded(ObjectRef claim, UserPod pod) {
    return "claim %s, %s: %s, so it is not checked; delete the pod to have it mounted anew"
        .formatted(claim, pod, NO_RECORD);
  }

  /** The agent's event names the pods that had the old mount. The node sees only the new one. */
  private boolean holdsDeadMount(ClaimObject claim, UserPod pod) {
    return pod.usingSince(claim)
        .filter(
            since ->
                warnings
                    .on(claim, Set.of("MountRepaired"))
                    .filter(event -> LatestEvent.timeOf(event).isAfter(since))
                    .map(Warnings::message)
                    .anyMatch(
                        text ->
                            text.matches(
                                "(?s).*[:,] " + Pattern.quote(pod.name()) + "(,.*| and .*|\\.)")))
        .isPresent();
  }

  private static Step mount(Health health, UserPod pod, String text) {
    return new Step(Step.MOUNT, health, pod + ": " + text);
  }

  /** A pod's events are about all of its volumes, and Kubernetes quotes the one that failed. */
  private static Predicate<String> about(VolumeObject volume) {
    return message -> message.contains('"' + volume.name() + '"');
  }

  private Optional<AgentSurvey.Answer> answerFor(VolumeObject volume, UserPod pod) {
    return pod.node().filter(any -> scene.isOurs(volume)).map(answers::get);
  }

  private Optional<NodeMounts.Mounted> mountOf(VolumeObject volume, UserPod pod) {
    return answerFor(volume, pod).stream()
        .flatMap(answer -> answer.mounts().stream())
        .filter(mount -> joins(mount, volume, pod))
        .findAny();
  }

  static boolean joins(NodeMounts.Mounted mount, VolumeObject volume, UserPod pod) {
    return mount.handle().equals(volume.handle()) && mount.isOf(pod.uid());
  }
}
