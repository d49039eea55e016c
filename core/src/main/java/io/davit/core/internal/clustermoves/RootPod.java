package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.Json;
import java.util.List;
import java.util.Map;

/** Writes a pod that reads or writes every file of a claim, within Pod Security's baseline. */
final class RootPod {
  /** What lets it into a namespace that Pod Security restricts. */
  static final String ADMIT = "label the namespace pod-security.kubernetes.io/enforce=baseline";

  /** What keeping owners, modes and every kind of file takes. */
  private static final List<String> CAPABILITIES =
      List.of("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "MKNOD", "SETFCAP");

  private RootPod() {}

  /** Returns one that mounts no claim yet. */
  static ObjectNode begin(
      ObjectRef name,
      CopyImage image,
      List<String> command,
      CopyPlacement placement,
      boolean makesDevices) {
    ObjectNode pod = ApiResource.POD.object(name.namespace(), name.name());
    pod.withObject("/metadata/labels").put("sidecar.istio.io/inject", "false");
    MoveMarks.annotations(pod)
        .put("linkerd.io/inject", "disabled")
        .put("cluster-autoscaler.kubernetes.io/safe-to-evict", "false");
    ObjectNode spec = pod.putObject("spec").setAll(placement.spec().deepCopy());
    spec.put("restartPolicy", "Never")
        .put("automountServiceAccountToken", false)
        .put("enableServiceLinks", false)
        .put("terminationGracePeriodSeconds", 1);
    ObjectNode container = spec.putArray("containers").addObject();
    container.put("name", CopyPod.CONTAINER).put("image", image.name());
    image.pullPolicy().ifPresent(policy -> container.put("imagePullPolicy", policy));
    // Kubernetes expands $(NAME) in a command, and turns $$ into $.
    container.set(
        "command", Json.array(command.stream().map(word -> word.replace("$", "$$")).toList()));
    container.putArray("env").addObject().put("name", "TMPDIR").put("value", "/tmp");
    container.set("securityContext", security(makesDevices));
    spec.putArray("volumes").addObject().put("name", "tmp").putObject("emptyDir");
    container.putArray("volumeMounts").addObject().put("name", "tmp").put("mountPath", "/tmp");
    return pod;
  }

  /**
   * Adds a claim. At {@link CopyPod#SOURCE} the container's mount is read-only, and only that: a
   * driver may not stage a volume both ways.
   */
  static void mount(ObjectNode pod, VolumeMode mode, String name, String claim, String path) {
    ObjectNode volume = pod.withArray("/spec/volumes").addObject().put("name", name);
    volume.putObject("persistentVolumeClaim").put("claimName", claim);
    if (mode == VolumeMode.BLOCK) {
      pod.withArray("/spec/containers/0/volumeDevices")
          .addObject()
          .put("name", name)
          .put("devicePath", path);
    } else {
      pod.withArray("/spec/containers/0/volumeMounts")
          .addObject()
          .put("name", name)
          .put("mountPath", path)
          .put("readOnly", path.equals(CopyPod.SOURCE));
    }
  }

  /**
   * Returns the pod, which admission has accepted in a dry run. It gets requests and limits only if
   * a quota demands them: requests could keep it off the one node that will do.
   */
  static ObjectNode admitted(MoveApi api, ObjectNode pod) {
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

  /** Cuts the pod down to a Job's template. */
  static ObjectNode template(ObjectNode pod) {
    pod.retain("metadata", "spec").withObjectProperty("metadata").retain("labels", "annotations");
    return pod;
  }

  private static ObjectNode security(boolean makesDevices) {
    ObjectNode security =
        Json.object()
            .put("runAsUser", 0)
            .put("runAsGroup", 0)
            .put("allowPrivilegeEscalation", false)
            .put("readOnlyRootFilesystem", true);
    security.putObject("seccompProfile").put("type", "RuntimeDefault");
    List<String> added =
        CAPABILITIES.stream().filter(name -> makesDevices || !name.equals("MKNOD")).toList();
    security
        .putObject("capabilities")
        .setAll(Map.of("drop", Json.array(List.of("ALL")), "add", Json.array(added)));
    return security;
  }
}
