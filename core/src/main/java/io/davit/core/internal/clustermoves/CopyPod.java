package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.VolumeMode;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.ssh.relay.RelayEnd;
import java.util.List;
import java.util.Optional;

/**
 * The pod of a Job.
 *
 * @param source the claim to copy from; empty for a pod that does not mount it
 * @param relay present in both pods of a {@link PodPair}
 */
record CopyPod(
    MoveEntry entry,
    CopyImage image,
    VolumeMode mode,
    Optional<String> source,
    List<String> command,
    CopyPlacement placement,
    Optional<CopyRelay> relay) {

  static final String CONTAINER = "copy";
  static final String SOURCE = "/davit/source";
  static final String TARGET = "/davit/target";

  /** Returns a pod that mounts the new volume and ends. */
  static CopyPod empty(MoveEntry entry, CopyImage image, VolumeMode mode, CopyPlacement placement) {
    return new CopyPod(
        entry,
        image,
        mode,
        Optional.empty(),
        List.of("bash", "-c", "true"),
        placement,
        Optional.empty());
  }

  /** Returns whether it only serves the old volume to another pod. */
  boolean serves() {
    return relay.filter(own -> own.end() == RelayEnd.SOURCE).isPresent();
  }

  /** Returns the pod, which admission has accepted in a dry run. */
  ObjectNode admitted(MoveApi api) {
    return RootPod.admitted(api, pod());
  }

  /** Returns whether a Job would do just this. */
  boolean isRunBy(JsonNode job) {
    JsonNode spec = job.at("/spec/template/spec");
    JsonNode wanted = pod().path("spec");
    return spec.at("/containers/0/command").equals(wanted.at("/containers/0/command"))
        && Meta.annotation(job.at("/spec/template"), "davit.io/image").equals(images())
        && spec.findValuesAsText("claimName").equals(wanted.findValuesAsText("claimName"));
  }

  private String images() {
    return image.name() + relay.map(own -> " " + own.image().name()).orElse("");
  }

  private ObjectNode pod() {
    ObjectRef name = ObjectRef.of(entry.claim().namespace(), entry.objectName("pod"));
    ObjectNode pod = RootPod.begin(name, image, command, placement, /* makesDevices= */ true);
    pod.withObject("/metadata/labels").put(WellKnownNames.MOVE, entry.id());
    // A webhook may rewrite the container's image.
    MoveMarks.annotations(pod).put("davit.io/image", images());
    source.ifPresent(claim -> RootPod.mount(pod, mode, "source", claim, SOURCE));
    if (!serves()) {
      RootPod.mount(pod, mode, "target", entry.targetClaimName(), TARGET);
    }
    relay.ifPresent(own -> own.addTo(pod.withObjectProperty("spec"), entry));
    return pod;
  }
}
