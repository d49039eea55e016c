package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.InputException;
import io.davit.core.internal.lifecycle.DeleteGuard;
import io.davit.core.internal.moving.PlannedMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.LabelQuery;
import io.davit.core.internal.objects.Phase;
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
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/** The moves of a catalog's claims. */
public record CatalogMoves(CatalogVolumes volumes) implements Moves {
  static final String NO_NODES = "a catalog is on one machine, and only a cluster has nodes";
  static final String NO_EVICTION =
      "--evict is for the pods of a cluster: leave it out, and unmount the claim when the move waits for that";

  @Override
  public List<ObjectRef> select(ClaimSelection selection) {
    if (selection.node().isPresent()) {
      throw ErrorKind.UNSUPPORTED.error(NO_NODES);
    }
    Optional<LabelQuery> labels = selection.labelSelector().map(LabelQuery::parse);
    return selection
        .namespace()
        .map(namespace -> catalog().list(Kind.CLAIM, namespace))
        .orElseGet(() -> catalog().list(Kind.CLAIM))
        .stream()
        .map(ClaimObject::new)
        .filter(claim -> labels.stream().allMatch(query -> query.matches(claim.labels())))
        .filter(
            claim ->
                selection.className().stream()
                    .allMatch(name -> classOf(claim).equals(Optional.of(name))))
        .map(ClaimObject::ref)
        .toList();
  }

  @Override
  public MovePlan plan(ObjectRef claim, MoveRequest request) {
    new Transfers(volumes, notice -> {}).clearLeftovers();
    return new MovePlanner(volumes, claim, request).plan(true);
  }

  @Override
  public Optional<MoveInfo> apply(ObjectRef claim, MoveRequest request, MoveListener listener) {
    return MoveLock.call(
        volumes, claim, Duration.ZERO, () -> applyLocked(claim, request, listener));
  }

  @Override
  public boolean finish(ObjectRef claim, MoveListener listener) {
    return withMove(claim, new MoveEnding(volumes, listener)::finish);
  }

  @Override
  public boolean rollBack(ObjectRef claim, RollbackOptions options, MoveListener listener) {
    if (options.evict()) {
      throw new InputException(ErrorKind.UNSUPPORTED, NO_EVICTION);
    }
    return withMove(claim, move -> new MoveEnding(volumes, listener).rollBack(move, options));
  }

  @Override
  public List<MoveInfo> list() {
    return new CatalogObjects(catalog()).moves();
  }

  /**
   * Deletes a claim that is in mid-move, and ends the move. Returns false if the claim is still to
   * be deleted, as when it has no move.
   */
  boolean deleteWithClaim(ObjectRef ref, ClaimsListener listener) {
    if (!volumes.locked(Key.claim(ref), () -> markDeleting(ref))) {
      return false;
    }
    MoveEnding ending =
        new MoveEnding(
            volumes,
            new MoveListener() {
              @Override
              public void changed(String line) {
                listener.changed(line);
              }

              @Override
              public void notice(String line) {
                listener.notice(line);
              }
            });
    // A move that is running sees the mark, and does all this itself.
    return MoveLock.call(
        volumes,
        ref,
        Database.PATIENCE,
        () -> {
          Optional<StoredMove> move = catalog().moves.find(ref);
          move.ifPresent(ending::end);
          boolean gone = catalog().claim(ref).isEmpty();
          if (gone && move.isEmpty()) {
            listener.changed(Key.claim(ref) + " deleted");
          }
          return gone;
        });
  }

  private boolean markDeleting(ObjectRef ref) {
    Optional<ClaimObject> claim = catalog().claim(ref);
    Optional<StoredMove> move =
        claim.isPresent() ? catalog().moves.of(claim.get()) : catalog().moves.find(ref);
    move.flatMap(each -> catalog().volume(each.current()))
        .filter(volume -> claim.isPresent())
        .map(volume -> new CatalogVolumeRecord(volumes, volume, false).prepared())
        .ifPresent(
            record -> {
              DeleteGuard.checkUnused(
                  record, path -> path.toString().startsWith(Transfers.copyPrefix(volumes)));
              catalog().editClaim(ref, object -> Statuses.setDeleting(object, true));
            });
    return move.isPresent();
  }

  private Optional<MoveInfo> applyLocked(
      ObjectRef ref, MoveRequest request, MoveListener listener) {
    new Transfers(volumes, listener::notice).clearLeftovers();
    PlannedMove plan = new MovePlanner(volumes, ref, request).plan(false);
    plan.requireUnblocked();
    if (plan.status() == MovePlan.Status.NOT_NEEDED) {
      return Optional.empty();
    }
    StoredMove move =
        catalog()
            .moves
            .find(ref)
            .orElseGet(
                () ->
                    volumes.locked(Key.claim(ref), () -> catalog().transaction(() -> begin(plan))));
    if (move.swapped()) {
      new MoveEnding(volumes, listener).letTwinsIn(move);
    } else {
      move = new MoveRun(volumes, move, request, plan.losses(), listener).run();
    }
    return Optional.of(catalog().moves.view(move));
  }

  private StoredMove begin(PlannedMove plan) {
    ClaimBinder binder = new ClaimBinder(volumes);
    ClaimObject claim = binder.bound(plan.claim());
    VolumeObject old = binder.volumeOf(claim);
    MovePlanner.refuseUnfinishedWork(volumes, claim);
    long size = plan.sizeBytes().orElseThrow();
    if (size < claim.requestBytes() || !MovePlanner.classOf(old).equals(plan.fromClass())) {
      throw ErrorKind.BUSY.error(
          "%s was changed by another command; run this one again", Key.claim(claim.ref()));
    }
    StoredMove move =
        new StoredMove(
            claim.ref(),
            claim.uid(),
            MovePhase.COPYING,
            false,
            old.name(),
            "pvc-" + UUID.randomUUID(),
            plan.fromClass(),
            plan.targetClass(),
            size,
            volumes.clock().instant().truncatedTo(ChronoUnit.SECONDS));
    catalog().moves.begin(move);
    return move;
  }

  private boolean withMove(ObjectRef claim, Consumer<StoredMove> work) {
    return MoveLock.call(
        volumes,
        claim,
        Duration.ZERO,
        () -> {
          Optional<StoredMove> move = catalog().moves.find(claim);
          move.ifPresent(work);
          return move.isPresent();
        });
  }

  private Optional<String> classOf(ClaimObject claim) {
    return claim
        .volumeName()
        .filter(name -> claim.is(Phase.BOUND))
        .flatMap(catalog()::volume)
        .map(VolumeObject::className);
  }

  private Catalog catalog() {
    return volumes.catalog();
  }
}
