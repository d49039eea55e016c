package io.davit.core.internal.clustermoves;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.claims.InputException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.moving.PlannedMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.ClaimSelection;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.Moves;
import io.davit.core.moves.RollbackOptions;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Plans, applies and ends the moves of a cluster's claims. */
public final class ClusterMover implements Moves {
  static final Comparator<ObjectRef> BY_NAME =
      Comparator.comparing(ObjectRef::namespace).thenComparing(ObjectRef::name);

  private final MoveApi api;
  private final Davit runtime;
  private final MoverSettings settings;
  private final ClusterJournal journal;

  /** Takes a runtime with the cluster's identity. It only judges classes, and changes nothing. */
  public ClusterMover(MoveApi api, Davit runtime, MoverSettings settings) {
    this.api = api;
    this.runtime = runtime;
    this.settings = settings;
    journal = new ClusterJournal(api, settings.namespace());
  }

  @Override
  public List<ObjectRef> select(ClaimSelection selection) {
    Map<String, String> classes = new HashMap<>();
    if (selection.className().isPresent()) {
      api.list(ApiResource.VOLUME, "", "", "")
          .forEach(volume -> classes.put(Meta.name(volume), new VolumeObject(volume).className()));
      // A rerun must find a claim whose swap was cut short.
      journal.entries().stream()
          .filter(entry -> entry.phase() == MovePhase.SWAPPING)
          .forEach(
              entry -> classes.put(entry.volumeName(), entry.info(false).fromClass().orElse("")));
    }
    Predicate<ClaimObject> isOnNode = selection.node().map(this::isOn).orElse(claim -> true);
    String namespace = selection.namespace().orElse("");
    return api.list(ApiResource.CLAIM, namespace, selection.labelSelector().orElse(""), "").stream()
        .filter(claim -> Meta.label(claim, WellKnownNames.MOVE).isEmpty())
        .map(ClaimObject::new)
        .filter(
            claim ->
                selection.className().isEmpty()
                    || selection.className().equals(claim.volumeName().map(classes::get)))
        .filter(isOnNode)
        .map(ClaimObject::ref)
        .sorted(BY_NAME)
        .toList();
  }

  private Predicate<ClaimObject> isOn(String node) {
    ClusterNodes nodes = ClusterNodes.of(api);
    Optional<String> unknown = nodes.unknown(node);
    if (unknown.isPresent()) {
      throw new InputException(ErrorKind.NOT_FOUND, unknown.get());
    }
    Set<String> names =
        api.list(ApiResource.VOLUME, "", "", "").stream()
            .filter(volume -> nodes.homeOf(new VolumeObject(volume)).equals(Optional.of(node)))
            .map(Meta::name)
            .collect(Collectors.toSet());
    // An ephemeral volume goes with its pod, and would only block the others.
    return claim ->
        claim.volumeName().filter(names::contains).isPresent()
            && !claim
                .json()
                .at("/metadata/ownerReferences")
                .findValuesAsText("kind")
                .contains("Pod");
  }

  @Override
  public MovePlan plan(ObjectRef claim, MoveRequest request) {
    return new ClusterPlanner(api, runtime, settings, claim, request).plan();
  }

  @Override
  public Optional<MoveInfo> apply(ObjectRef claim, MoveRequest request, MoveListener listener) {
    ClusterPlanner planner = new ClusterPlanner(api, runtime, settings, claim, request);
    PlannedMove plan = planner.plan();
    plan.requireUnblocked();
    if (plan.status() == MovePlan.Status.NOT_NEEDED) {
      return Optional.empty();
    }
    MoveEntry entry = planner.entry();
    if (entry.version().isEmpty()) {
      try {
        entry = journal.put(entry);
      } catch (StorageException e) {
        if (e.kind() != ErrorKind.ALREADY_EXISTS) {
          throw e;
        }
        return apply(claim, request, listener);
      }
    }
    Optional<Filling> filling =
        planner
            .image()
            .map(
                image ->
                    new Filling(
                        request, image, planner.relayImage(), plan.losses().allowedBy(request)));
    return Optional.of(
        on(entry, listener, request.timeout(), move -> move.apply(filling, request.evict())));
  }

  @Override
  public boolean finish(ObjectRef claim, MoveListener listener) {
    return end(
        claim, listener, RollbackOptions.defaults().timeout(), "finished", ClusterMove::finish);
  }

  @Override
  public boolean rollBack(ObjectRef claim, RollbackOptions options, MoveListener listener) {
    return end(claim, listener, options.timeout(), "rolled back", move -> move.rollBack(options));
  }

  @Override
  public List<MoveInfo> list() {
    return journal.entries().stream().<MoveInfo>map(journal::info).toList();
  }

  private boolean end(
      ObjectRef claim,
      MoveListener listener,
      Duration timeout,
      String verb,
      Consumer<ClusterMove> call) {
    Optional<MoveEntry> entry = journal.find(claim);
    if (entry.isEmpty()) {
      return false;
    }
    boolean deleted = journal.info(entry.get()).claimDeleted();
    return on(
        entry.get(),
        listener,
        timeout,
        move -> {
          call.accept(move);
          listener.changed(
              "%s the move of claim %s".formatted(deleted ? "cleaned up after" : verb, claim));
          return true;
        });
  }

  private <T> T on(
      MoveEntry entry, MoveListener listener, Duration timeout, Function<ClusterMove, T> call) {
    MoveLoop loop = new MoveLoop(api, journal, entry, listener, timeout);
    try {
      return call.apply(new ClusterMove(loop, journal));
    } finally {
      loop.restoreInterrupt();
    }
  }
}
