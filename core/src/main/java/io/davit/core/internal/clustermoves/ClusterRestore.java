package io.davit.core.internal.clustermoves;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.InputException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.moving.PlannedMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveProgress;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.RollbackOptions;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Puts a claim back to a snapshot. That is a move within its class whose new volume is made from
 * the snapshot, and which is finished at once.
 */
public final class ClusterRestore {
  private final MoveApi api;
  private final MoverSettings settings;
  private final Duration timeout;
  private final ClaimsListener listener;
  private final ClusterJournal journal;

  /** A bound claim, and a ready snapshot of it. */
  public record Subject(ClaimObject claim, VolumeObject volume, SnapshotObject snapshot) {}

  public ClusterRestore(
      MoveApi api, MoverSettings settings, Duration timeout, ClaimsListener listener) {
    this.api = api;
    this.settings = settings;
    this.timeout = timeout;
    this.listener = listener;
    journal = new ClusterJournal(api, settings.namespace());
  }

  /**
   * Restores, or goes on with a restore that was cut short.
   *
   * @param checked is asked only for a new restore, since an open one may have left the claim Lost
   */
  public void run(ObjectRef claim, String snapshot, Supplier<Subject> checked) {
    Optional<MoveEntry> open = journal.find(claim);
    if (open.isPresent() && open.get().snapshot().isEmpty()) {
      throw new InputException(ErrorKind.BUSY, journal.info(open.get()).describe());
    }
    if (open.isPresent() && isWanted(open.get(), snapshot)) {
      MoveEntry entry = open.get();
      listener.notice(
          isExposed(entry)
              ? "an earlier run has restored the claim, and this one only clears up; what was written since then stays"
              : "going on with the unfinished restore");
      complete(entry, CopyImage.find(api, settings));
      return;
    }
    open.ifPresent(this::end);
    Subject subject = checked.get();
    Optional<CopyImage> image = CopyImage.find(api, settings);
    complete(journal.put(plan(subject, image)), image);
  }

  private boolean isWanted(MoveEntry entry, String snapshot) {
    return entry.snapshot().equals(Optional.of(snapshot))
        && entry.phase() != MovePhase.ROLLING_BACK
        && !journal.info(entry).claimDeleted()
        && api.find(ApiResource.SNAPSHOT, entry.claim().namespace(), snapshot).stream()
            .allMatch(found -> new SnapshotObject(found).uid().equals(entry.snapshotUid()));
  }

  private boolean isExposed(MoveEntry entry) {
    return new MoveScene(api, journal, entry, new MoveListener() {}).isExposed();
  }

  /** Ends another restore in the way that loses nothing. */
  private void end(MoveEntry entry) {
    if (entry.phase() != MovePhase.ROLLING_BACK && isExposed(entry)) {
      on(entry, ClusterMove::finish);
    } else {
      listener.notice("an unfinished restore is given up");
      on(entry, move -> move.rollBack(RollbackOptions.defaults()));
    }
  }

  private MoveEntry plan(Subject subject, Optional<CopyImage> image) {
    ClaimObject claim = subject.claim();
    VolumeObject volume = subject.volume();
    Optional<ClassObject> storageClass =
        Optional.of(volume.className())
            .filter(name -> !name.isEmpty())
            .flatMap(name -> api.find(ApiResource.CLASS, "", name))
            .map(ClassObject::new)
            .filter(ClassObject::provisions);
    if (storageClass.isEmpty()) {
      throw new InputException(
          ErrorKind.UNSUPPORTED,
          "claim %s cannot be restored: volume %s has no class that could make another; %s"
              .formatted(claim.ref(), volume.name(), newClaimHint(subject.snapshot().ref())));
    }
    MoveEntry.Target target =
        new MoveEntry.Target(
            volume.className(),
            Math.max(
                Math.max(volume.capacityBytes(), claim.requestBytes()),
                subject.snapshot().restoreSizeBytes()),
            claim.accessModes(),
            volume.reclaimPolicy().equals(VolumeObject.RETAIN));
    MoveEntry entry =
        MoveEntry.begin(claim, volume, target)
            .restoring(subject.snapshot().name(), subject.snapshot().uid())
            .withPlacement(CopyPlacement.ofUnused(volume).spec());
    PlannedMove plan = new PlannedMove(claim.ref(), request(entry));
    ClaimPods pods = ClaimPods.withCopies(api, claim.ref());
    pods.user()
        .ifPresent(user -> plan.block(ErrorKind.IN_USE, "it is %s: stop it first".formatted(user)));
    ClaimObject temporary =
        new ClaimObject(TemporaryClaims.targetFor(entry, claim, storageClass.get()));
    MoveChecks checks = new MoveChecks(api, settings, plan, claim, volume);
    checks.objects(temporary);
    checks.gitOps(pods);
    if (checks.rights()) {
      if (!storageClass.get().waitsForConsumer()) {
        checks.admissionOfClaims(entry, temporary);
      } else if (image.isPresent()) {
        checks.admission(entry, image.get(), image.get(), temporary);
      }
    }
    if (image.isEmpty()) {
      plan.block(ErrorKind.NOT_FOUND, CopyImage.unseen(settings));
    }
    plan.requireUnblocked("restored");
    return entry;
  }

  public static String newClaimHint(ObjectRef snapshot) {
    return "for a new claim with its data, run: davit create NAME --from-snapshot %s --cluster"
        .formatted(snapshot);
  }

  private void complete(MoveEntry entry, Optional<CopyImage> image) {
    if (image.isEmpty() && entry.phase().compareTo(MovePhase.SWAPPING) < 0) {
      throw new InputException(ErrorKind.NOT_FOUND, CopyImage.unseen(settings));
    }
    Optional<Filling> filling = image.map(own -> new Filling(request(entry), own, own, Set.of()));
    on(
        entry,
        move -> {
          move.apply(filling, false);
          move.finish();
        });
  }

  private MoveRequest request(MoveEntry entry) {
    return MoveRequest.to(entry.target().className()).timeout(timeout).build();
  }

  private void on(MoveEntry entry, Consumer<ClusterMove> call) {
    MoveListener quiet =
        new MoveListener() {
          @Override
          public void notice(String line) {
            listener.notice(line);
          }

          @Override
          public void progress(MoveProgress progress) {
            // A restore takes some seconds, so only a wait that has a cause is worth a line.
            if (progress.step().endsWith(")")) {
              listener.notice(progress.step());
            }
          }
        };
    MoveLoop loop = new MoveLoop(api, journal, entry, quiet, timeout);
    try {
      call.accept(new ClusterMove(loop, journal));
    } finally {
      loop.restoreInterrupt();
    }
  }
}
