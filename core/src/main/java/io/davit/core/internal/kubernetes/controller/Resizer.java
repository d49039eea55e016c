package io.davit.core.internal.kubernetes.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.Operation;
import io.davit.core.internal.claims.ClaimObject;
import io.davit.core.internal.claims.PersistentVolumes;
import io.davit.core.internal.claims.VolumeObject;
import io.davit.core.internal.kubernetes.ClusterApi;
import io.davit.core.internal.kubernetes.Kind;
import io.davit.core.internal.kubernetes.Marks;
import io.davit.core.internal.kubernetes.Meta;
import io.davit.core.internal.routing.ErrorPolicy;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Grows the volume of a claim that asks for more. Its key is the claim's namespace and name. */
final class Resizer implements Job {
  static final String PRE_RESIZE = "volume.alpha.kubernetes.io/pre-resize-capacity";

  private static final String NO_NODE_STEP = "volume.kubernetes.io/node-expansion-not-required";
  private static final String FAILED = "VolumeResizeFailed";

  /** The codes by which Kubernetes knows a size that cannot be had. */
  private static final Set<String> INFEASIBLE =
      Set.of("INVALID_ARGUMENT", "OUT_OF_RANGE", "NOT_FOUND");

  private final Workspace work;
  private final Set<String> refusedInUse = ConcurrentHashMap.newKeySet();

  Resizer(Workspace work) {
    this.work = work;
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
  public Next run(String key) {
    Optional<ClusterState.ClaimState> known = work.state().claims.find(key);
    boolean concernsUs =
        known
            .flatMap(
                claim ->
                    work.state()
                        .volumes
                        .find(claim.volumeName())
                        .filter(volume -> claim.wantsGrowth() || volume.growingOnNode()))
            .filter(volume -> work.serves(volume.driver()))
            .isPresent();
    Optional<ObjectNode> claim = concernsUs ? work.read(Kind.CLAIM, key) : Optional.empty();
    return claim
        .flatMap(live -> volumeOf(new ClaimObject(live)).map(volume -> resize(live, volume)))
        .orElse(Next.DONE);
  }

  private Optional<ObjectNode> volumeOf(ClaimObject claim) {
    return claim
        .volumeName()
        .filter(name -> claim.phase().equals("Bound"))
        .flatMap(name -> work.read(Kind.VOLUME, name))
        .filter(volume -> work.serves(volume.at("/spec/csi/driver").asText("")))
        .filter(volume -> volume.at("/spec/claimRef/uid").asText().equals(claim.uid()))
        .filter(
            volume ->
                volume.at("/spec/claimRef/namespace").asText().equals(claim.ref().namespace()));
  }

  private Next resize(ObjectNode claim, ObjectNode volume) {
    ResizeStatus status = new ResizeStatus(claim);
    long requestBytes = ClusterState.bytes(claim.at("/spec/resources/requests/storage"));
    long volumeBytes = new VolumeObject(volume).capacityBytes();
    if (status.capacityBytes() >= volumeBytes && !Meta.annotation(volume, PRE_RESIZE).isEmpty()) {
      work.api().patchIfUnchanged(Kind.VOLUME, volume, Workspace.annotationPatch(PRE_RESIZE, null));
    }
    if (requestBytes <= status.capacityBytes()
        || (volumeBytes >= requestBytes && status.isWithNode())) {
      return Next.DONE;
    }
    if (status.isNodeAtWork()) {
      return Next.after(work.settings().timing().firstRetry().multipliedBy(5));
    }
    Reporter.Subject subject = Reporter.Subject.of(Kind.CLAIM, claim);
    if (mustWaitForPods(Meta.key(claim))) {
      work.reporter()
          .warn(
              subject,
              FAILED,
              "the volume can grow only when it is not in use; stop the pods that use the claim");
      return Next.SLOWLY;
    }
    try {
      return grow(claim, volume, subject);
    } catch (StorageException e) {
      return work.reporter().failed(subject, FAILED, Operation.EXPAND, e);
    }
  }

  private Next grow(ObjectNode claim, ObjectNode volume, Reporter.Subject subject) {
    ResizeStatus status = new ResizeStatus(claim);
    String request = claim.at("/spec/resources/requests/storage").asText();
    String target = status.openTarget().orElse(request);
    work.api().patchStatus(Kind.CLAIM, claim, status.begun(target));
    work.reporter()
        .note(subject, "Resizing", "growing volume %s to %s".formatted(Meta.name(volume), target));
    Expansion grown;
    try {
      grown =
          expand(
              volume,
              Math.max(Sizes.parse(target), new VolumeObject(volume).capacityBytes()),
              subject);
    } catch (StorageException e) {
      Next retry = backEndFailed(claim, subject, e.in("cannot grow to " + target));
      // A refusal closes the old target, and says nothing of the size that is asked for now.
      return target.equals(request) || ErrorPolicy.mayStillHappen(e.kind()) ? retry : Next.NOW;
    }
    forget(Meta.key(claim));
    recordSize(volume, grown, status.capacityBytes());
    finish(claim, subject, grown);
    return target.equals(request) ? Next.DONE : Next.NOW;
  }

  private Expansion expand(ObjectNode volume, long sizeBytes, Reporter.Subject subject) {
    boolean handMade = Meta.annotation(volume, Marks.PROVISIONED_BY).isEmpty();
    if (!handMade && !Marks.isOwned(volume, work.runtime().installationId())) {
      throw ErrorKind.UNSUPPORTED.error(
          "this installation did not provision volume %s; to adopt it, annotate it %s=%s",
          Meta.name(volume), Marks.OWNER, work.runtime().installationId());
    }
    return work.runtime()
        .withNotices(notice -> work.reporter().note(subject, "Resizing", notice))
        .expand(PersistentVolumes.readCsi(volume), sizeBytes);
  }

  private void recordSize(ObjectNode volume, Expansion grown, long claimBytes) {
    work.change(
        Kind.VOLUME,
        volume,
        live -> {
          ObjectNode patch =
              grown.nodeStepNeeded() && Meta.annotation(live, PRE_RESIZE).isEmpty()
                  ? Workspace.annotationPatch(PRE_RESIZE, Sizes.format(claimBytes))
                  : ClusterApi.newPatch();
          patch.withObject("/spec/capacity").put("storage", Sizes.format(grown.sizeBytes()));
          work.api().patchIfUnchanged(Kind.VOLUME, live, patch);
        });
  }

  private void finish(ObjectNode claim, Reporter.Subject subject, Expansion grown) {
    boolean onNode = grown.nodeStepNeeded();
    work.change(
        Kind.CLAIM,
        claim,
        live -> {
          ObjectNode marked =
              Meta.annotation(live, NO_NODE_STEP).equals(onNode ? "" : "true")
                  ? live
                  : work.api()
                      .patchIfUnchanged(
                          Kind.CLAIM,
                          live,
                          Workspace.annotationPatch(NO_NODE_STEP, onNode ? null : "true"));
          ResizeStatus status = new ResizeStatus(marked);
          work.api()
              .patchStatus(
                  Kind.CLAIM,
                  marked,
                  onNode ? status.pendingOnNode() : status.finished(grown.sizeBytes()));
        });
    String size = Sizes.format(grown.sizeBytes());
    if (onNode) {
      work.reporter()
          .note(
              subject,
              "FileSystemResizeRequired",
              "the volume has " + size + "; the node must grow its file system");
    } else {
      work.reporter().note(subject, "VolumeResizeSuccessful", "the volume has " + size);
    }
  }

  private Next backEndFailed(ObjectNode claim, Reporter.Subject subject, StorageException error) {
    Next retry = work.reporter().failed(subject, FAILED, Operation.EXPAND, error);
    if (ErrorPolicy.mayStillHappen(error.kind())) {
      return retry;
    }
    if (error.kind() == ErrorKind.IN_USE) {
      refusedInUse.add(Meta.key(claim));
    }
    boolean infeasible =
        INFEASIBLE.contains(ErrorPolicy.grpcStatus(error.kind(), Operation.EXPAND));
    work.change(
        Kind.CLAIM,
        claim,
        live ->
            work.api()
                .patchStatus(
                    Kind.CLAIM,
                    live,
                    new ResizeStatus(live).failed(error.getMessage(), infeasible)));
    return infeasible ? Next.SLOWLY : retry;
  }

  /** Pods are watched only from the first refusal on: most back ends never give one. */
  private boolean mustWaitForPods(String key) {
    if (!work.settings().watchPods() || !refusedInUse.contains(key)) {
      return false;
    }
    try {
      work.state().pods.start().get(30, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException e) {
      // With no list of pods, asking the back end is the only way to find out.
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorKind.UNAVAILABLE.error("the controller is stopping");
    }
    return work.state().pods.indexed(key).findAny().isPresent();
  }
}
