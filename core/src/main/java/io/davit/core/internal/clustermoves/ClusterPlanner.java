package io.davit.core.internal.clustermoves;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.internal.Spelling;
import io.davit.core.Davit;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.moving.PlannedMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MoveRequest;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Makes the plan for one claim, from the cluster as it is now. It changes nothing. */
final class ClusterPlanner {
  private final MoveApi api;
  private final Davit runtime;
  private final MoverSettings settings;
  private final ObjectRef ref;
  private final MoveRequest request;
  private final PlannedMove plan;
  private Optional<MoveEntry> entry = Optional.empty();
  private Optional<CopyImage> image = Optional.empty();
  private Optional<CopyImage> relayImage = Optional.empty();
  private Optional<ClusterNodes> nodes = Optional.empty();

  ClusterPlanner(
      MoveApi api, Davit runtime, MoverSettings settings, ObjectRef ref, MoveRequest request) {
    this.api = api;
    this.runtime = runtime;
    this.settings = settings;
    this.ref = ref;
    this.request = request;
    plan = new PlannedMove(ref, request);
  }

  /** Returns the entry to go by, for a plan that is not blocked. A new one is not yet stored. */
  MoveEntry entry() {
    return entry.orElseThrow();
  }

  /** Returns the image, if the plan has anything left to copy. */
  Optional<CopyImage> image() {
    return image;
  }

  /** Returns the relays' image, if there is an {@link #image}. */
  CopyImage relayImage() {
    return relayImage.or(() -> image).orElseThrow();
  }

  PlannedMove plan() {
    ClusterJournal journal = new ClusterJournal(api, settings.namespace());
    entry = journal.find(ref);
    if (entry.flatMap(MoveEntry::snapshot).isPresent()) {
      plan.block(ErrorKind.BUSY, journal.info(entry.get()).describe());
      return plan;
    }
    if (entry.isPresent()) {
      plan.open(journal.info(entry.get()), entry.get().target().sizeBytes());
      if (plan.status() != MovePlan.Status.BEGUN || entry.get().phase() == MovePhase.SWAPPING) {
        return plan;
      }
    }
    Optional<ClaimObject> claim =
        api.find(ApiResource.CLAIM, ref.namespace(), ref.name()).map(ClaimObject::new);
    Optional<VolumeObject> volume =
        claim
            .flatMap(ClaimObject::volumeName)
            .flatMap(name -> api.find(ApiResource.VOLUME, "", name))
            .map(VolumeObject::new);
    if (claim.isEmpty()) {
      plan.block(ErrorKind.NOT_FOUND, "there is no such claim");
    } else if (claim.get().isBeingDeleted()) {
      plan.block(ErrorKind.NOT_FOUND, "it is being deleted");
    } else if (volume.isEmpty() || (entry.isEmpty() && !isBound(claim.get(), volume.get()))) {
      plan.block(
          ErrorKind.INVALID, "it is %s, and has no volume to move".formatted(claim.get().phase()));
    } else {
      plan(claim.get(), volume.get());
    }
    return plan;
  }

  private static boolean isBound(ClaimObject claim, VolumeObject volume) {
    return claim.is(Phase.BOUND) && volume.claimUid().equals(claim.uid());
  }

  private void plan(ClaimObject claim, VolumeObject volume) {
    boolean isNew = entry.isEmpty();
    if (isNew && !begin(claim, volume)) {
      return;
    }
    Optional<ClassObject> target = findClass(plan.targetClass());
    if (target.isEmpty()) {
      List<String> names =
          api.list(ApiResource.CLASS, "", "", "").stream().map(Meta::name).toList();
      plan.block(ErrorKind.NOT_FOUND, Spelling.unknown("class", plan.targetClass(), names));
      return;
    }
    ClassFit fit = new ClassFit(runtime, plan, request, claim, volume, target.get());
    Set<AccessMode> modes = fit.accessModes(entry.map(open -> open.target().accessModes()));
    boolean keepsRetain = fit.keepsRetain(findClass(volume.className()));
    fit.note(findClass(claim.className()));
    ClaimPods pods = ClaimPods.of(api, ref);
    if (isNew) {
      MoveEntry.Target wanted =
          new MoveEntry.Target(
              plan.targetClass(), plan.sizeBytes().orElseThrow(), modes, keepsRetain);
      MoveEntry begun = MoveEntry.begin(claim, volume, wanted);
      entry =
          pods.all().stream()
              .findFirst()
              .map(pod -> begun.withPlacement(CopyPlacement.like(pod).spec()))
              .or(() -> Optional.of(begun));
      nodes.ifPresent(all -> place(all, target.get(), new PodDemands(api, all, claim, pods)));
    }
    ClaimObject temporary =
        new ClaimObject(TemporaryClaims.targetFor(entry(), claim, target.get()));
    MoveChecks checks = new MoveChecks(api, settings, plan, claim, volume);
    if (isNew) {
      fit.validate(temporary);
      checks.objects(temporary);
      checks.unfinishedImport();
    }
    checks.gitOps(pods);
    checks.snapshots();
    new PodChecks(api, plan, pods, volume).run(request.evict());
    image = CopyImage.find(api, settings);
    if (image.isEmpty()) {
      plan.block(ErrorKind.NOT_FOUND, CopyImage.unseen(settings));
      return;
    }
    plan.method(image.get().method(volume.volumeMode(), Filling.allowsLivePasses(volume, claim)));
    if (entry().toNode().isPresent()) {
      relayImage = image.map(own -> own.relay(api, settings));
      plan.method(
          "%s. The data crosses the network between two pods, encrypted under keys made for this move, by relays on %s"
              .formatted(plan.method().orElseThrow(), relayImage().name()));
      plan.note("if the namespace is isolated, " + CopyRelay.policyAdvice(ref.namespace()));
    }
    if (!image.get().pullSecrets().isEmpty()) {
      plan.note("if a node has to pull the image, " + image.get().pullAdvice(ref.namespace()));
    }
    // An open move's own objects may have used up a quota.
    if (checks.rights() && isNew) {
      checks.admission(entry(), image.get(), relayImage(), temporary);
    }
  }

  /** Puts the claim's volume in the plan, and returns whether there is more to plan. */
  private boolean begin(ClaimObject claim, VolumeObject volume) {
    Optional<String> className = Optional.of(volume.className()).filter(name -> !name.isEmpty());
    boolean needed = plan.changesClass(className);
    if (request.namesNode()) {
      ClusterNodes all = ClusterNodes.of(api);
      nodes = Optional.of(all);
      Stream.concat(request.fromNode().stream(), request.toNode().stream())
          .flatMap(name -> all.unknown(name).stream())
          .forEach(reason -> plan.block(ErrorKind.NOT_FOUND, reason));
      plan.nodes(all.homeOf(volume), request.toNode());
      boolean outOfReach =
          request.toNode().flatMap(all::find).stream()
              .anyMatch(node -> !ClusterNodes.facts(node).canReach(volume));
      needed =
          request.fromNode().isPresent()
              ? request.fromNode().equals(plan.fromNode())
              : needed || outOfReach;
      if (!needed && plan.fromNode().isEmpty()) {
        plan.note("its volume's node affinity does not tie it to one node");
      }
    }
    boolean isKnown = plan.reasons().isEmpty();
    plan.source(
        className, volume.volumeMode(), volume.capacityBytes(), claim.requestBytes(), needed);
    if (needed && plan.targetClass().isEmpty()) {
      plan.block(ErrorKind.INVALID, "its volume has no class to make another: give --to");
      return false;
    }
    return needed && isKnown;
  }

  private void place(ClusterNodes all, ClassObject target, PodDemands demands) {
    Optional<String> to = new TargetNode(api, plan, all, target, demands).choose(request.toNode());
    if (to.isEmpty()) {
      return;
    }
    plan.nodes(plan.fromNode(), to);
    plan.fromNode()
        .flatMap(all::find)
        .filter(node -> node.at("/spec/unschedulable").asBoolean())
        .ifPresent(
            node ->
                plan.note(
                    "node %s is cordoned, so if the move fails or is rolled back, pods that have stopped wait until you uncordon it"
                        .formatted(Meta.name(node))));
    Map<String, String> tied = demands.tiedClaims();
    entry = Optional.of(entry().between(plan.fromNode(), to.get(), !tied.isEmpty()));
    tied.forEach(
        (name, node) -> {
          if (!node.equals(to.get())) {
            plan.note(
                "its pod also uses claim %s on node %s, and cannot start again until that has moved too"
                    .formatted(name, node));
          }
        });
  }

  private Optional<ClassObject> findClass(String name) {
    // The name becomes part of a path.
    return name.matches("[a-z0-9]([a-z0-9.-]*[a-z0-9])?")
        ? api.find(ApiResource.CLASS, "", name).map(ClassObject::new)
        : Optional.empty();
  }
}
