package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.Operation;
import io.davit.core.internal.calls.ErrorPolicy;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Grows the volume of a claim that asks for more. Its key is the claim's namespace and name. */
final class ResizeReconciler implements Reconciler {
  static final String PRE_RESIZE = "volume.alpha.kubernetes.io/pre-resize-capacity";

  private static final String NO_NODE_STEP = "volume.kubernetes.io/node-expansion-not-required";
  private static final String FAILED = "VolumeResizeFailed";

  /** The codes by which Kubernetes knows a size that cannot be had. */
  private static final Set<String> INFEASIBLE =
      Set.of("INVALID_ARGUMENT", "OUT_OF_RANGE", "NOT_FOUND");

  private final ReconcileContext context;
  private final Set<String> refusedInUse = ConcurrentHashMap.newKeySet();

  ResizeReconciler(ReconcileContext context) {
    this.context = context;
  }

  @Override
  public String name() {
    return "resize";
  }

  /** Drops what is remembered of a claim that has gone. */
  void forget(String key) {
    refusedInUse.remove(key);
  }

  @Override
  public Requeue reconcile(String key) {
    Optional<ClusterState.ClaimState> known = context.state().claims.find(key);
    boolean concernsUs =
        known
            .flatMap(
                claim ->
                    context
                        .state()
                        .volumes
                        .find(claim.volumeName())
                        .filter(volume -> claim.wantsGrowth() || volume.growingOnNode()))
            .filter(volume -> context.serves(volume.driver()))
            .isPresent();
    Optional<ObjectNode> claim =
        concernsUs ? context.read(ApiResource.CLAIM, key) : Optional.empty();
    return claim
        .flatMap(live -> volumeOf(new ClaimObject(live)).map(volume -> resize(live, volume)))
        .orElse(Requeue.DONE);
  }

  private Optional<ObjectNode> volumeOf(ClaimObject claim) {
    return claim
        .volumeName()
        .filter(name -> claim.phase().equals("Bound"))
        .flatMap(name -> context.read(ApiResource.VOLUME, name))
        .filter(volume -> context.serves(volume.at("/spec/csi/driver").asText("")))
        .filter(volume -> volume.at("/spec/claimRef/uid").asText().equals(claim.uid()))
        .filter(
            volume ->
                volume.at("/spec/claimRef/namespace").asText().equals(claim.ref().namespace()));
  }

  private Requeue resize(ObjectNode claim, ObjectNode volume) {
    ResizeStatus status = new ResizeStatus(claim);
    long requestBytes = ClusterState.bytes(claim.at("/spec/resources/requests/storage"));
    long volumeBytes = new VolumeObject(volume).capacityBytes();
    if (status.capacityBytes() >= volumeBytes && !Meta.annotation(volume, PRE_RESIZE).isEmpty()) {
      context
          .api()
          .patchIfUnchanged(
              ApiResource.VOLUME, volume, ReconcileContext.annotationPatch(PRE_RESIZE, null));
    }
    if (requestBytes <= status.capacityBytes()
        || (volumeBytes >= requestBytes && status.isWithNode())) {
      return Requeue.DONE;
    }
    if (status.isNodeAtWork()) {
      return Requeue.after(context.settings().timing().firstRetry().multipliedBy(5));
    }
    EventRecorder.Subject subject = EventRecorder.Subject.of(ApiResource.CLAIM, claim);
    if (mustWaitForPods(Meta.key(claim))) {
      context
          .events()
          .warn(
              subject,
              FAILED,
              "the volume can grow only when it is not in use; stop the pods that use the claim");
      return Requeue.SLOWLY;
    }
    try {
      return grow(claim, volume, subject);
    } catch (StorageException e) {
      return context.events().failed(subject, FAILED, Operation.EXPAND, e);
    }
  }

  private Requeue grow(ObjectNode claim, ObjectNode volume, EventRecorder.Subject subject) {
    ResizeStatus status = new ResizeStatus(claim);
    String request = claim.at("/spec/resources/requests/storage").asText();
    String target = status.openTarget().orElse(request);
    context.api().patchStatus(ApiResource.CLAIM, claim, status.begun(target));
    context
        .events()
        .note(subject, "Resizing", "growing volume %s to %s".formatted(Meta.name(volume), target));
    Expansion grown;
    try {
      grown =
          expand(
              volume,
              Math.max(Sizes.parse(target), new VolumeObject(volume).capacityBytes()),
              subject);
    } catch (StorageException e) {
      Requeue retry = backEndFailed(claim, subject, e.in("cannot grow to " + target));
      // A refusal closes the old target, and says nothing of the size that is asked for now.
      return target.equals(request) || ErrorPolicy.mayStillHappen(e.kind()) ? retry : Requeue.NOW;
    }
    forget(Meta.key(claim));
    recordSize(volume, grown, status.capacityBytes());
    finish(claim, subject, grown);
    return target.equals(request) ? Requeue.DONE : Requeue.NOW;
  }

  private Expansion expand(ObjectNode volume, long sizeBytes, EventRecorder.Subject subject) {
    boolean handMade = Meta.annotation(volume, WellKnownNames.PROVISIONED_BY).isEmpty();
    if (!handMade && !WellKnownNames.isOwned(volume, context.runtime().installationId())) {
      throw ErrorKind.UNSUPPORTED.error(
          "this installation did not provision volume %s; to adopt it, annotate it %s=%s",
          Meta.name(volume), WellKnownNames.OWNER, context.runtime().installationId());
    }
    return context
        .runtime()
        .withNotices(notice -> context.events().note(subject, "Resizing", notice))
        .expand(PersistentVolumes.readCsi(volume), sizeBytes);
  }

  private void recordSize(ObjectNode volume, Expansion grown, long claimBytes) {
    context.change(
        ApiResource.VOLUME,
        volume,
        live -> {
          ObjectNode patch =
              grown.nodeStepNeeded() && Meta.annotation(live, PRE_RESIZE).isEmpty()
                  ? ReconcileContext.annotationPatch(PRE_RESIZE, Sizes.format(claimBytes))
                  : ClusterApi.newPatch();
          patch.withObject("/spec/capacity").put("storage", Sizes.format(grown.sizeBytes()));
          context.api().patchIfUnchanged(ApiResource.VOLUME, live, patch);
        });
  }

  private void finish(ObjectNode claim, EventRecorder.Subject subject, Expansion grown) {
    boolean onNode = grown.nodeStepNeeded();
    context.change(
        ApiResource.CLAIM,
        claim,
        live -> {
          ObjectNode marked =
              Meta.annotation(live, NO_NODE_STEP).equals(onNode ? "" : "true")
                  ? live
                  : context
                      .api()
                      .patchIfUnchanged(
                          ApiResource.CLAIM,
                          live,
                          ReconcileContext.annotationPatch(NO_NODE_STEP, onNode ? null : "true"));
          ResizeStatus status = new ResizeStatus(marked);
          context
              .api()
              .patchStatus(
                  ApiResource.CLAIM,
                  marked,
                  onNode ? status.pendingOnNode() : status.finished(grown.sizeBytes()));
        });
    String size = Sizes.format(grown.sizeBytes());
    if (onNode) {
      context
          .events()
          .note(
              subject,
              "FileSystemResizeRequired",
              "the volume has " + size + "; the node must grow its file system");
    } else {
      context.events().note(subject, "VolumeResizeSuccessful", "the volume has " + size);
    }
  }

  private Requeue backEndFailed(
      ObjectNode claim, EventRecorder.Subject subject, StorageException error) {
    Requeue retry = context.events().failed(subject, FAILED, Operation.EXPAND, error);
    if (ErrorPolicy.mayStillHappen(error.kind())) {
      return retry;
    }
    if (error.kind() == ErrorKind.IN_USE) {
      refusedInUse.add(Meta.key(claim));
    }
    boolean infeasible =
        INFEASIBLE.contains(ErrorPolicy.grpcStatus(error.kind(), Operation.EXPAND));
    context.change(
        ApiResource.CLAIM,
        claim,
        live ->
            context
                .api()
                .patchStatus(
                    ApiResource.CLAIM,
                    live,
                    new ResizeStatus(live).failed(error.getMessage(), infeasible)));
    return infeasible ? Requeue.SLOWLY : retry;
  }

  /** Pods are watched only from the first refusal on: most back ends never give one. */
  private boolean mustWaitForPods(String key) {
    if (!context.settings().watchPods() || !refusedInUse.contains(key)) {
      return false;
    }
    try {
      context.state().pods.start().get(30, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException e) {
      // With no list of pods, asking the back end is the only way to find out.
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorKind.UNAVAILABLE.error("the controller is stopping");
    }
    return context.state().pods.indexed(key).findAny().isPresent();
  }
}
