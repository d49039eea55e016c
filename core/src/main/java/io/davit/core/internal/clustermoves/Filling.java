package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.ObjectRef;
import io.davit.api.VolumeMode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.mirror.LivePasses;
import io.davit.core.internal.mirror.Pass;
import io.davit.core.internal.mirror.PassResult;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The phases before the swap: makes the new volume, fills it, and stops the application. In a
 * restore the volume comes filled, so there is no pass, and there must be no application.
 */
final class Filling {
  private final MoveRequest request;
  private final CopyImage image;
  private final CopyImage relayImage;
  private final Set<FileFeature> allowedLosses;
  private final CopyJobs jobs;
  private final List<PassResult> passes = new ArrayList<>();

  Filling(
      MoveRequest request, CopyImage image, CopyImage relayImage, Set<FileFeature> allowedLosses) {
    this.request = request;
    this.image = image;
    this.relayImage = relayImage;
    this.allowedLosses = allowedLosses;
    jobs = new CopyJobs(request.timeout());
  }

  static boolean allowsLivePasses(VolumeObject volume, ClaimObject claim) {
    return volume.volumeMode() == VolumeMode.FILESYSTEM
        && !claim.accessModes().contains(AccessMode.READ_WRITE_ONCE_POD);
  }

  Optional<NextStep> step(MoveScene scene) {
    if (scene.volume.filter(volume -> !Meta.isDeleting(volume)).isEmpty()) {
      return NextStep.fail(VolumeSwap.lost(scene));
    }
    return switch (scene.entry.phase()) {
      case COPYING -> copy(scene);
      case STOPPING -> stop(scene);
      default -> complete(scene);
    };
  }

  private Optional<NextStep> copy(MoveScene scene) {
    Gate gate = new Gate(scene);
    TemporaryClaims claims = new TemporaryClaims(scene);
    ObjectNode source = scene.volume.orElseThrow();
    if (!MoveMarks.isOf(scene.entry, source)) {
      return scene.write(MoveMarks.marked(scene.entry, source));
    }
    return gate.open()
        .or(() -> gate.resume(false))
        .or(claims::ensureTarget)
        .or(() -> scene.entry.targetName().isEmpty() ? provision(scene) : Optional.empty())
        .or(new TargetVolume(scene)::requireFit)
        .or(() -> livePass(scene))
        .or(() -> CopyJobs.awaitNone(scene))
        .or(claims::ensureHolder)
        .or(() -> beginToStop(scene));
  }

  /**
   * A pod that only mounts the new volume has it made, if its class waits for one. Where no live
   * pass follows, that pod also shows that the image, the volume and the network work before
   * anything stops.
   */
  private Optional<NextStep> provision(MoveScene scene) {
    Optional<ObjectNode> claim = new TemporaryClaims(scene).target();
    if (claim.isEmpty()) {
      return NextStep.AGAIN;
    }
    boolean delayed =
        scene
            .api
            .find(ApiResource.CLASS, "", scene.entry.target().className())
            .filter(found -> new ClassObject(found).waitsForConsumer())
            .isPresent();
    if (!delayed && (isRestore(scene) || allowsLivePasses(source(scene), user(scene)))) {
      return awaitVolume(scene, claim.get());
    }
    CopyPlacement placement = placement(scene).reaching(scene.volume.orElseThrow());
    MoveEntry entry = scene.entry;
    VolumeMode mode = source(scene).volumeMode();
    Function<PassResult, Optional<NextStep>> done = unused -> awaitVolume(scene, claim.get());
    if (entry.toNode().isPresent() && !allowsLivePasses(source(scene), user(scene))) {
      return jobs.run(scene, PodPair.probing(entry, image, relayImage, mode, placement), done);
    }
    CopyPlacement place = entry.toNode().map(placement::on).orElse(placement);
    return jobs.run(scene, CopyPod.empty(entry, image, mode, place), done);
  }

  private static Optional<NextStep> awaitVolume(MoveScene scene, ObjectNode claim) {
    return new ClaimObject(claim)
        .volumeName()
        .filter(name -> new ClaimObject(claim).is(Phase.BOUND))
        .flatMap(scene::findVolume)
        .flatMap(new TargetVolume(scene)::accept)
        .or(
            () ->
                NextStep.waitFor(
                    NextStep.Awaited.TARGET,
                    "class " + scene.entry.target().className() + " to give a volume",
                    scene.warningAbout(claim)));
  }

  private Optional<NextStep> livePass(MoveScene scene) {
    boolean underWay = !scene.entry.jobUid().isEmpty();
    if (isRestore(scene)
        || !allowsLivePasses(source(scene), user(scene))
        || !(underWay || LivePasses.shouldGoOn(passes))) {
      return Optional.empty();
    }
    return pass(
        scene,
        Pass.Purpose.LIVE,
        scene.entry.claim().name(),
        // Only a new Job is placed, and a list of pods is too much for every look.
        underWay ? new CopyPlacement(Json.object()) : placement(scene),
        result -> {
          scene.save(scene.entry.nextRound());
          passes.add(result);
          scene.listener.changed(
              result.incremental()
                  ? "copied " + result.amount() + " while the claim was in use"
                  : "checked that the new volume can take the files");
          return NextStep.AGAIN;
        });
  }

  private Optional<NextStep> beginToStop(MoveScene scene) {
    ClaimPods pods = ClaimPods.of(scene.api, scene.entry.claim());
    Optional<NextStep> held = request.evict() ? pods.awaitBudgets() : Optional.empty();
    return held.or(() -> refuseInRestore(scene, !pods.placed().isEmpty()))
        .or(new TargetVolume(scene)::suspend)
        .or(
            () ->
                scene.save(
                    scene.entry.in(MovePhase.STOPPING).withPlacement(like(scene, pods).spec())));
  }

  private Optional<NextStep> stop(MoveScene scene) {
    Gate gate = new Gate(scene);
    Optional<ObjectNode> holder = new TemporaryClaims(scene).holder();
    if (holder.isPresent()
        && gate.isDue()
        && scene.entry.writers().isEmpty()
        && MoveMarks.isOf(scene.entry, scene.volume.orElseThrow())) {
      return gate.close(holder);
    }
    return requireIntact(scene)
        .or(gate::awaitLost)
        .or(() -> scene.entry.writers().flatMap(uids -> refuseInRestore(scene, !uids.isEmpty())))
        .or(() -> ClaimPods.withCopies(scene.api, scene.entry.claim()).stop(scene, request.evict()))
        .or(() -> holder.flatMap(claim -> gate.awaitPhase(claim, "Bound")))
        // A pod that was deleted by force may still run, and then its node keeps the volume.
        .or(() -> scene.awaitDetach(List.of(scene.entry.volumeName())))
        .or(() -> scene.save(scene.entry.in(MovePhase.LAST_PASS), "no pod uses the claim now"));
  }

  private Optional<NextStep> complete(MoveScene scene) {
    MoveEntry entry = scene.entry;
    if (!entry.isCopied() && !isRestore(scene)) {
      return requireIntact(scene)
          .or(
              () ->
                  pass(
                      scene,
                      Pass.Purpose.LAST,
                      entry.holderName(),
                      new CopyPlacement(entry.placement()),
                      result ->
                          scene.save(
                              entry.copied(),
                              "the last pass copied %s, and checked the copy%s"
                                  .formatted(
                                      result.amount(), request.verify() ? " by checksums" : ""))));
    }
    return requireIntact(scene)
        .or(() -> CopyJobs.awaitNone(scene))
        .or(() -> requireNoGuest(scene))
        .or(() -> scene.awaitDetach(entry.volumeNames()))
        .or(new TargetVolume(scene)::suspend)
        .or(() -> scene.save(entry.in(MovePhase.SWAPPING)));
  }

  private static boolean isRestore(MoveScene scene) {
    return scene.entry.snapshot().isPresent();
  }

  /** What such a pod has written would be lost, and nobody has agreed to that. */
  private static Optional<NextStep> refuseInRestore(MoveScene scene, boolean inUse) {
    return inUse && isRestore(scene)
        ? NextStep.fail(ErrorKind.IN_USE.error("a pod has begun to use it"))
        : Optional.empty();
  }

  private static Optional<NextStep> requireIntact(MoveScene scene) {
    TemporaryClaims claims = new TemporaryClaims(scene);
    Gate gate = new Gate(scene);
    if (claims.holder().isEmpty()) {
      return TemporaryClaims.deleted(scene.entry.holderName());
    }
    if (gate.isDue() || !gate.isClosed()) {
      return NextStep.fail(VolumeSwap.givenBack(scene));
    }
    return claims.ensureTarget().or(new TargetVolume(scene)::requireFit);
  }

  /** The move's claims are in the application's namespace, where anyone could mount them. */
  private static Optional<NextStep> requireNoGuest(MoveScene scene) {
    return Stream.of(scene.entry.holderName(), scene.entry.targetClaimName())
        .flatMap(
            name ->
                ClaimPods.withCopies(scene.api, ObjectRef.of(scene.namespace, name)).all().stream())
        .findFirst()
        .flatMap(
            pod ->
                NextStep.fail(
                    ErrorKind.IN_USE.error(
                        "pod %s uses one of the move's own claims", Meta.name(pod))));
  }

  private Optional<NextStep> pass(
      MoveScene scene,
      Pass.Purpose purpose,
      String sourceClaim,
      CopyPlacement placement,
      Function<PassResult, Optional<NextStep>> done) {
    Optional<VolumeObject> target = new TargetVolume(scene).recorded().map(VolumeObject::new);
    if (target.isEmpty()) {
      return NextStep.AGAIN;
    }
    VolumeMode mode = source(scene).volumeMode();
    Pass pass =
        new Pass(
            purpose,
            scene.entry.id(),
            mode,
            target.get().capacityBytes(),
            allowedLosses,
            Pass.GroupChange.between(source(scene).groupId(), target.get().groupId()),
            request.bytesPerSecond(),
            request.verify());
    Optional<String> from = Optional.of(sourceClaim);
    if (scene.entry.toNode().isPresent()) {
      List<String> command = pass.commandThrough(CopyRelay.LINK, CopyPod.TARGET);
      return jobs.run(
          scene, new PodPair(scene.entry, image, relayImage, mode, from, command, placement), done);
    }
    List<String> command = pass.command(CopyPod.SOURCE, CopyPod.TARGET);
    return jobs.run(
        scene,
        new CopyPod(scene.entry, image, mode, from, command, placement, Optional.empty()),
        done);
  }

  /** Places a pod that runs beside the application. */
  private static CopyPlacement placement(MoveScene scene) {
    ClaimPods pods = ClaimPods.of(scene.api, scene.entry.claim());
    return like(scene, pods).beside(pods, source(scene).accessModes());
  }

  private static CopyPlacement like(MoveScene scene, ClaimPods pods) {
    return pods.all().stream()
        .findFirst()
        .map(CopyPlacement::like)
        .orElse(new CopyPlacement(scene.entry.placement()));
  }

  private static VolumeObject source(MoveScene scene) {
    return new VolumeObject(scene.volume.orElseThrow());
  }

  private static ClaimObject user(MoveScene scene) {
    return new ClaimObject(scene.claim.orElseThrow());
  }
}
