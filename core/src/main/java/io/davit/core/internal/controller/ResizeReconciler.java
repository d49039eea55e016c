package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.Operation;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.lifecycle.FailureRules;
import io.davit.core.internal.lifecycle.GrowthRules;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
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
    Optional<ClaimObject> claim = concernsUs ? context.claim(key) : Optional.empty();
    return claim
        .flatMap(live -> volumeOf(live).map(volume -> resize(live, volume)))
        .orElse(Requeue.DONE);
  }

  private Optional<VolumeObject> volumeOf(ClaimObject claim) {
    return claim
        .volumeName()
        .filter(name -> claim.is(Phase.BOUND))
        .flatMap(context::volume)
        .filter(volume -> volume.driver().filter(context::serves).isPresent())
        .filter(volume -> volume.claimUid().equals(claim.uid()))
        .filter(volume -> volume.claimKey().startsWith(claim.ref().namespace() + "/"));
  }

  private Requeue resize(ClaimObject claim, VolumeObject volume) {
    ResizeStatus status = new ResizeStatus(claim);
    long requestBytes = ClusterState.bytes(claim.request());
    long volumeBytes = volume.capacityBytes();
    if (status.capacityBytes() >= volumeBytes && volume.annotation(PRE_RESIZE).isPresent()) {
      context
          .api()
          .patchIfUnchanged(
              ApiResource.VOLUME, volume.json(), new Patch().annotation(PRE_RESIZE, null).json());
    }
    if (requestBytes <= status.capacityBytes()
        || (volumeBytes >= requestBytes && status.isWithNode())) {
      return Requeue.DONE;
    }
    if (status.isNodeAtWork()) {
      return Requeue.after(context.settings().timing().firstRetry().multipliedBy(5));
    }
    EventRecorder.Subject subject = EventRecorder.Subject.of(ApiResource.CLAIM, claim.json());
    if (mustWaitForPods(Meta.key(claim.json()))) {
      context
          .events()
          .warn(
              subject,
              FAILED,
              "the volume can grow only when it is not in use; stop the pods that use the claim");
      return Requeue.SLOWLY;
    }
    if (status.openTarget().isEmpty() && !classAllowsGrowth(claim, volume)) {
      return backEndFailed(
          claim,
          subject,
          ErrorKind.UNSUPPORTED.error(
              "the claim has moved to class %s, which does not set allowVolumeExpansion",
              volume.className()));
    }
    try {
      return grow(claim, volume, subject);
    } catch (StorageException e) {
      return context.events().failed(subject, FAILED, Operation.EXPAND, e);
    }
  }

  /** The API server has asked only the class that the claim names, which a move leaves as it is. */
  private boolean classAllowsGrowth(ClaimObject claim, VolumeObject volume) {
    return volume.className().equals(claim.className())
        || volume.capacityBytes() >= ClusterState.bytes(claim.request())
        || context.state().classes.find(volume.className()).stream()
            .allMatch(ClassObject::allowsExpansion);
  }

  private Requeue grow(ClaimObject claim, VolumeObject volume, EventRecorder.Subject subject) {
    ResizeStatus status = new ResizeStatus(claim);
    String request = claim.request();
    String target = status.openTarget().orElse(request);
    context.api().patchStatus(ApiResource.CLAIM, claim.json(), status.begun(target));
    context
        .events()
        .note(subject, "Resizing", "growing volume %s to %s".formatted(volume.name(), target));
    Expansion grown;
    try {
      grown = expand(volume, Math.max(Sizes.parse(target), volume.capacityBytes()), subject);
    } catch (StorageException e) {
      Requeue retry = backEndFailed(claim, subject, e.in("cannot grow to " + target));
      // If an earlier target was refused, try the claim's current request at once: it may succeed.
      return target.equals(request) || FailureRules.mayStillHappen(e.kind()) ? retry : Requeue.NOW;
    }
    forget(Meta.key(claim.json()));
    recordSize(volume, grown, status.capacityBytes());
    finish(claim, subject, grown);
    return target.equals(request) ? Requeue.DONE : Requeue.NOW;
  }

  private Expansion expand(VolumeObject volume, long sizeBytes, EventRecorder.Subject subject) {
    String installationId = context.runtime().installationId();
    boolean handWritten = volume.provisionedBy().orElse("").isEmpty();
    // The API server has let the claim ask for more, so its class allows growth.
    if (!GrowthRules.mayGrow(
        WellKnownNames.isOwned(volume.json(), installationId), handWritten, true)) {
      throw ErrorKind.UNSUPPORTED.error(
          "this installation did not provision volume %s; to adopt it, annotate it %s=%s",
          volume.name(), WellKnownNames.OWNER, installationId);
    }
    return context
        .volumes()
        .withNotices(notice -> context.events().note(subject, "Resizing", notice))
        .expand(PersistentVolumes.readCsi(volume.json()), sizeBytes);
  }

  private void recordSize(VolumeObject volume, Expansion grown, long claimBytes) {
    context.change(
        ApiResource.VOLUME,
        volume.json(),
        live -> {
          Patch patch = new Patch().capacity(grown.sizeBytes());
          if (grown.nodeStepNeeded() && new VolumeObject(live).annotation(PRE_RESIZE).isEmpty()) {
            patch.annotation(PRE_RESIZE, Sizes.format(claimBytes));
          }
          context.api().patchIfUnchanged(ApiResource.VOLUME, live, patch.json());
        });
  }

  private void finish(ClaimObject claim, EventRecorder.Subject subject, Expansion grown) {
    boolean onNode = grown.nodeStepNeeded();
    context.change(
        ApiResource.CLAIM,
        claim.json(),
        live -> {
          ObjectNode marked =
              Meta.annotation(live, NO_NODE_STEP).equals(onNode ? "" : "true")
                  ? live
                  : context
                      .api()
                      .patchIfUnchanged(
                          ApiResource.CLAIM,
                          live,
                          new Patch().annotation(NO_NODE_STEP, onNode ? null : "true").json());
          ResizeStatus status = new ResizeStatus(new ClaimObject(marked));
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
      ClaimObject claim, EventRecorder.Subject subject, StorageException error) {
    Requeue retry = context.events().failed(subject, FAILED, Operation.EXPAND, error);
    if (FailureRules.mayStillHappen(error.kind())) {
      return retry;
    }
    if (error.kind() == ErrorKind.IN_USE) {
      refusedInUse.add(Meta.key(claim.json()));
    }
    boolean infeasible = FailureRules.isInfeasibleSize(error.kind());
    context.change(
        ApiResource.CLAIM,
        claim.json(),
        live ->
            context
                .api()
                .patchStatus(
                    ApiResource.CLAIM,
                    live,
                    new ResizeStatus(new ClaimObject(live))
                        .failed(error.getMessage(), infeasible)));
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
