package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.ssh.relay.RelayEnd;
import java.util.List;
import java.util.Map;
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

  /** What keeping owners, modes and every kind of file takes. Pod Security's baseline has all. */
  private static final List<String> CAPABILITIES =
      List.of("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "MKNOD", "SETFCAP");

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

  /**
   * Returns the pod, which admission has accepted in a dry run. It has requests and limits only if
   * a quota demands them: requests could keep it off the one node that will do.
   */
  ObjectNode admitted(MoveApi api) {
    ObjectNode pod = pod();
    try {
      api.rehearse(ApiResource.POD, pod);
    } catch (StorageException e) {
      if (!e.detail().orElse("").contains("must specify")) {
        throw e;
      }
      for (JsonNode container : pod.at("/spec/containers")) {
        ObjectNode resources = container.withObjectProperty("resources");
        resources.putObject("requests").put("cpu", "100m").put("memory", "128Mi");
        resources.putObject("limits").put("cpu", "1").put("memory", "1Gi");
      }
      api.rehearse(ApiResource.POD, pod);
    }
    return pod;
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
    ObjectNode pod = ApiResource.POD.object(entry.claim().namespace(), entry.objectName("pod"));
    pod.withObject("/metadata/labels")
        .put(WellKnownNames.MOVE, entry.id())
        .put("sidecar.istio.io/inject", "false");
    MoveMarks.annotations(pod)
        // A webhook may rewrite the container's image.
        .put("davit.io/image", images())
        .put("linkerd.io/inject", "disabled")
        .put("cluster-autoscaler.kubernetes.io/safe-to-evict", "false");
    ObjectNode spec = pod.putObject("spec").setAll(placement.spec().deepCopy());
    spec.put("restartPolicy", "Never")
        .put("automountServiceAccountToken", false)
        .put("enableServiceLinks", false)
        .put("terminationGracePeriodSeconds", 1);
    ObjectNode container = spec.putArray("containers").addObject();
    container.put("name", CONTAINER).put("image", image.name());
    image.pullPolicy().ifPresent(policy -> container.put("imagePullPolicy", policy));
    // Kubernetes expands $(NAME) in a command, and turns $$ into $.
    container.set(
        "command", Json.array(command.stream().map(word -> word.replace("$", "$$")).toList()));
    container.putArray("env").addObject().put("name", "TMPDIR").put("value", "/tmp");
    container.set("securityContext", security());
    spec.putArray("volumes").addObject().put("name", "tmp").putObject("emptyDir");
    container.putArray("volumeMounts").addObject().put("name", "tmp").put("mountPath", "/tmp");
    source.ifPresent(claim -> mount(spec, "source", claim, SOURCE));
    if (!serves()) {
      mount(spec, "target", entry.targetClaimName(), TARGET);
    }
    relay.ifPresent(own -> own.addTo(spec, entry));
    return pod;
  }

  private static ObjectNode security() {
    ObjectNode security =
        Json.object()
            .put("runAsUser", 0)
            .put("runAsGroup", 0)
            .put("allowPrivilegeEscalation", false)
            .put("readOnlyRootFilesystem", true);
    security.putObject("seccompProfile").put("type", "RuntimeDefault");
    security
        .putObject("capabilities")
        .setAll(Map.of("drop", Json.array(List.of("ALL")), "add", Json.array(CAPABILITIES)));
    return security;
  }

  /** Only the container's mount is read-only: a driver may not stage a volume both ways. */
  private void mount(ObjectNode spec, String name, String claim, String path) {
    ObjectNode volume = spec.withArrayProperty("volumes").addObject().put("name", name);
    volume.putObject("persistentVolumeClaim").put("claimName", claim);
    if (mode == VolumeMode.BLOCK) {
      spec.withArray("/containers/0/volumeDevices")
          .addObject()
          .put("name", name)
          .put("devicePath", path);
    } else {
      spec.withArray("/containers/0/volumeMounts")
          .addObject()
          .put("name", name)
          .put("mountPath", path)
          .put("readOnly", path.equals(SOURCE));
    }
  }
}
