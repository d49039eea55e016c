package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.claims.InputException;
import io.davit.core.internal.archive.RemoteTask;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.PodExec;
import io.davit.core.internal.cluster.PodObject;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * A Job that mounts one claim, for one program of Davit's image. If its maker is killed it ends by
 * itself, and Kubernetes removes it with all that it owns.
 */
public final class ClaimJob {
  /** The label of its pod, and of a claim that is made for it. The value is the Job's name. */
  public static final String LABEL = "davit.io/transfer";

  /** Starts the name of an export's job, its pod, and any claim that it makes. */
  public static final String EXPORT_PREFIX = "davit-export-";

  /** Waits a minute for the program to begin, and then for as long as it runs. */
  private static final String WAIT =
      "for ((n = 60; n > 0; n--)); do [[ -s /tmp/pid ]] && break; sleep 1; done;"
          + " while [[ -s /tmp/pid && -d /proc/$(</tmp/pid) ]]; do sleep 1; done";

  private static final String RUN = "echo $$ >/tmp/pid && exec java \"$@\"";

  /** Long enough to read why a pod has failed. Until it goes, it keeps its claim from going. */
  private static final int KEPT_SECONDS = 10;

  private final ClusterApi cluster;
  private final MoveApi api;
  private final CopyImage image;
  private final ObjectRef name;
  private final boolean writes;

  /** Finds the image, and makes nothing yet. */
  public ClaimJob(ClusterApi cluster, MoverSettings settings, String namespace, boolean writes) {
    this.cluster = cluster;
    this.writes = writes;
    api = new KubernetesMoveApi(cluster);
    image =
        CopyImage.find(api, settings)
            .orElseThrow(() -> new InputException(ErrorKind.NOT_FOUND, CopyImage.unseen(settings)));
    String id = Names.digest(UUID.randomUUID().toString(), 12);
    name = ObjectRef.of(namespace, (writes ? "davit-import-" : EXPORT_PREFIX) + id);
  }

  public ObjectRef name() {
    return name;
  }

  /** Returns where the pod has the volume. */
  public String path() {
    return writes ? CopyPod.TARGET : CopyPod.SOURCE;
  }

  /** Returns words such as "used by pod db-0", if another pod has a claim or can write to it. */
  public Optional<String> otherUser(ObjectRef claim, boolean readersToo) {
    List<ObjectNode> others =
        ClaimPods.withCopies(api, claim).all().stream()
            .filter(pod -> !Meta.label(pod, LABEL).equals(Optional.of(name.name())))
            .filter(pod -> readersToo || canWrite(pod, claim))
            .toList();
    return new ClaimPods(api, others).user();
  }

  /** Returns whether a pod that is of no export or import can write to a claim. */
  public boolean hasWritingApplication(ObjectRef claim) {
    return ClaimPods.withCopies(api, claim).all().stream()
        .anyMatch(pod -> Meta.label(pod, LABEL).isEmpty() && canWrite(pod, claim));
  }

  private static boolean canWrite(JsonNode pod, ObjectRef claim) {
    return new PodObject(pod).writableClaimKeys().contains(claim.toString())
        && !(Meta.label(pod, LABEL).isPresent() && Meta.name(pod).startsWith(EXPORT_PREFIX));
  }

  /**
   * Makes the Job, and returns it.
   *
   * @param claim need not exist yet
   * @param volume its own, or one that lies where its own will
   * @param patience after which a pod that has not started is given up
   */
  public ObjectNode create(ClaimObject claim, Optional<VolumeObject> volume, Duration patience) {
    ClaimPods pods = ClaimPods.withCopies(api, claim.ref());
    CopyPlacement placement =
        pods.placed().stream()
            .findFirst()
            .map(pod -> CopyPlacement.like(pod).beside(pods, claim.accessModes()))
            .or(() -> volume.map(CopyPlacement::ofUnused))
            .orElse(new CopyPlacement(Json.object()));
    ObjectNode pod =
        RootPod.begin(
            name, image, List.of("bash", "-c", WAIT), placement, /* makesDevices= */ false);
    pod.withObject("/metadata/labels").put(LABEL, name.name());
    RootPod.mount(pod, claim.volumeMode(), "volume", claim.name(), path());
    ObjectNode job = ApiResource.JOB.object(name.namespace(), name.name());
    job.putObject("spec")
        .put("backoffLimit", 0)
        .put("ttlSecondsAfterFinished", KEPT_SECONDS)
        .put("activeDeadlineSeconds", patience.toSeconds() + KEPT_SECONDS)
        .set("template", RootPod.template(admitted(pod)));
    return api.create(ApiResource.JOB, job);
  }

  private ObjectNode admitted(ObjectNode pod) {
    try {
      return RootPod.admitted(api, pod);
    } catch (StorageException e) {
      throw e.detail().filter(words -> words.contains("PodSecurity")).isPresent()
          ? e.in("the pod runs as root, so " + RootPod.ADMIT + " meanwhile")
          : e;
    }
  }

  /** Returns its pod if that runs, and fails if it never will. */
  public Optional<ObjectNode> runningPod() {
    Optional<ObjectNode> pod = pod();
    if (pod.isEmpty()) {
      if (api.find(ApiResource.JOB, name.namespace(), name.name())
          .filter(job -> job.at("/status/failed").asInt() == 0)
          .isEmpty()) {
        throw ErrorKind.FAILED.error("someone has deleted Job %s or its pod", name);
      }
      return pod;
    }
    Optional<StorageException> hopeless = PodTrouble.hopeless(pod.get(), image);
    if (hopeless.isPresent()) {
      throw hopeless.get();
    }
    if (pod.get().at("/status/phase").asText().matches("Succeeded|Failed")) {
      throw ErrorKind.FAILED
          .error("pod %s has ended before its work began", Meta.key(pod.get()))
          .withDetail(pod.get().at("/status/message").asText(""));
    }
    return pod.filter(found -> PodTrouble.stateOf(found, CopyPod.CONTAINER).has("running"));
  }

  /** Says why its pod does not run yet; empty text if nothing is known. */
  public String trouble(JsonNode job) {
    return pod()
        .map(pod -> PodTrouble.of(api, pod))
        .orElseGet(() -> LatestEvent.warning(api, job, reason -> true));
  }

  /** Starts a task in the pod. From then on the Job has no deadline. */
  public PodExec run(ObjectNode job, ObjectNode pod, RemoteTask task) throws IOException {
    ObjectNode patch = ClusterApi.newPatch();
    patch.putObject("spec").putNull("activeDeadlineSeconds");
    cluster.patch(ApiResource.JOB, job, patch);
    List<String> command =
        Stream.concat(
                Stream.of("bash", "-c", RUN, "bash"),
                task.javaArguments(CopyImage.CLASS_PATH).stream())
            .toList();
    return new PodExec(cluster, pod, CopyPod.CONTAINER, command);
  }

  public void delete() {
    cluster.delete(ApiResource.JOB, name.namespace(), name.name());
  }

  public Optional<ObjectNode> pod() {
    return api.list(ApiResource.POD, name.namespace(), LABEL + "=" + name.name(), "").stream()
        .findFirst();
  }
}
