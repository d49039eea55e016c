package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.GroupIdRange;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.Operation;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.lifecycle.Attempt;
import io.davit.core.internal.lifecycle.CleanUp;
import io.davit.core.internal.lifecycle.IntentRunner;
import io.davit.core.internal.lifecycle.NameGuard;
import io.davit.core.internal.lifecycle.VolumeCreation;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.VolumeObject;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the volume for a claim, or abandons one that was begun and is no longer wanted. Its key is
 * the volume's name.
 *
 * <p>The order is intent, back end, volume object. The intent goes only when the informer shows
 * that object, or it has been abandoned. Claims get no finalizer, so any can be deleted at once.
 */
final class ProvisionReconciler implements Reconciler {
  private static final Logger LOG = LoggerFactory.getLogger(ProvisionReconciler.class);
  private static final String FAILED = "ProvisioningFailed";

  private static final Duration NEW_FOR = Duration.ofMinutes(10);

  /** In whole seconds, as objects are dated. */
  private final Instant began = Instant.now().truncatedTo(ChronoUnit.SECONDS);

  /** The volumes that were begun or seen here, for longer than their claims count as new. */
  private final Set<String> known = keptFor(NEW_FOR.multipliedBy(3));

  private final ReconcileContext context;
  private final Placement placement;
  private final TakeOver takeOver;
  private final ClaimEligibility eligibility;

  ProvisionReconciler(ReconcileContext context, TakeOver takeOver) {
    this.context = context;
    this.takeOver = takeOver;
    placement = new Placement(context);
    eligibility = new ClaimEligibility(context, takeOver);
  }

  @Override
  public String name() {
    return "provision";
  }

  @Override
  public Optional<String> backEndOf(String name) {
    return Optional.ofNullable(context.intents().entries().get(name))
        .flatMap(IntentEntry::nodeQueue);
  }

  @Override
  public Requeue reconcile(String name) {
    ClusterState state = context.state();
    if (state.volumes.find(name).filter(context.intents()::isFulfilledBy).isPresent()) {
      context.intents().remove(name);
      return Requeue.DONE;
    }
    Optional<ClaimIntent> intent = context.intents().open(context, name);
    if (intent.isPresent()) {
      return intent.get().entry.moveToItsNode() ? Requeue.IN_TURN : resume(intent.get());
    }
    if (state.volumes.find(name).isPresent()) {
      known.add(name);
      return Requeue.DONE;
    }
    return state
        .claimWanting(name)
        .flatMap(claim -> state.classes.find(claim.className()).map(found -> begin(claim, found)))
        .orElse(Requeue.DONE);
  }

  private Requeue begin(ClaimObject claim, ClassObject storageClass) {
    ClaimIntent intent;
    try {
      Optional<Requeue> later = eligibility.postponement(claim, storageClass);
      if (later.isPresent()) {
        return later.get();
      }
      if (isLeftToPopulator(claim) || !isStillUnbound(claim)) {
        return Requeue.DONE;
      }
      Optional<ClaimIntent> written = writeIntent(claim, storageClass);
      if (written.isEmpty()) {
        return Requeue.after(context.settings().timing().firstRetry());
      }
      intent = written.get();
    } catch (StorageException e) {
      return failed(
          EventRecorder.Subject.of(ApiResource.CLAIM, claim.json()), storageClass.name(), e);
    }
    if (intent.entry.moveToItsNode()) {
      return Requeue.IN_TURN;
    }
    return finish(
        intent,
        () ->
            context.state().claimWanting(claim.provisionedName()).isPresent()
                && !isLeftToAnother(claim, intent));
  }

  private boolean isLeftToPopulator(ClaimObject claim) {
    Optional<String> kind = claim.populatorKind();
    kind.ifPresent(
        source ->
            context
                .events()
                .note(
                    EventRecorder.Subject.of(ApiResource.CLAIM, claim.json()),
                    "Provisioning",
                    "waiting for the volume populator of " + source));
    return kind.isPresent();
  }

  /**
   * The claims' watch may lag behind the volumes', and still show a claim whose volume has been
   * made and reclaimed. So the API server is asked, except at the first try for a new claim.
   */
  private boolean isStillUnbound(ClaimObject claim) {
    return (known.add(claim.provisionedName()) && isNew(claim))
        || context
            .reread(ApiResource.CLAIM, claim.json())
            .map(ClaimObject::new)
            .filter(ClaimObject::wantsVolume)
            .isPresent();
  }

  /** Returns empty while it is not known where the volume can go. */
  private Optional<ClaimIntent> writeIntent(ClaimObject claim, ClassObject storageClass) {
    Davit runtime = context.runtime();
    ClaimRequest request = ClaimRequest.of(claim.withoutDataSource(), storageClass);
    Optional<DataSource> source = DataSource.of(context, claim);
    VolumeSpec spec = source.map(found -> found.addTo(request.spec())).orElse(request.spec());
    runtime.validate(spec);
    Optional<Placement.Placed> placed = placement.place(claim, storageClass, spec);
    if (placed.isEmpty()) {
      return Optional.empty();
    }
    Map<String, String> choices = new HashMap<>(placed.get().choices());
    choices.putAll(isNew(claim) ? Map.of() : NameGuard.forOldClaim());
    Optional<GroupIdRange> groupIds = runtime.groupIds(spec);
    VolumeSpec storable = runtime.withoutInlineSecrets(placed.get().spec());
    source.ifPresent(DataSource::protect);
    return Optional.of(
        context
            .intents()
            .create(
                context, storable, groupIds, storageClass.uid(), request.volumeFields(), choices));
  }

  /**
   * Returns whether the claim was created recently and during this leader's term. An older one may
   * come from a restored backup, and may already have had a volume.
   */
  private boolean isNew(ClaimObject claim) {
    Instant recently = Instant.now().minus(NEW_FOR);
    return claim.createdAt().stream()
        .noneMatch(time -> time.isBefore(began) || time.isBefore(recently));
  }

  /** Goes on from the live objects: the informers may lag behind an earlier try. */
  private Requeue resume(ClaimIntent intent) {
    Optional<VolumeObject> volume = context.volume(intent.spec().name());
    if (volume.isPresent()) {
      boolean ours =
          volume.get().annotation(WellKnownNames.INTENT).equals(Optional.of(intent.uid()));
      // Keep the intent until the informer shows the PersistentVolume. With neither in sight, a
      // later run would provision the claim again.
      return ours || context.state().volumes.find(intent.spec().name()).isEmpty()
          ? awaitInformer()
          : abandon(intent, Requeue.DONE);
    }
    Optional<ClaimObject> claim = intent.liveClaim().filter(live -> waitsFor(live, intent.spec()));
    if (claim.isEmpty()) {
      return abandon(intent, Requeue.DONE);
    }
    return intent.isAbandoning()
            || isOutdated(intent, claim.get())
            || isLeftToAnother(claim.get(), intent)
        ? abandon(intent, Requeue.NOW)
        : finish(intent, () -> !isLeftToAnother(claim.get(), intent));
  }

  /** A claim that names its volume is finished in any case, since no provisioner takes one up. */
  private boolean isLeftToAnother(ClaimObject claim, ClaimIntent intent) {
    return claim.volumeName().isEmpty() && takeOver.hasEnded(intent.spec().provisioner());
  }

  private static boolean waitsFor(ClaimObject claim, VolumeSpec spec) {
    return claim.volumeName().map(spec.name()::equals).orElse(!claim.isBeingDeleted());
  }

  private boolean isOutdated(ClaimIntent intent, ClaimObject claim) {
    VolumeSpec spec = intent.spec();
    if (claim.volumeName().isPresent()) {
      return false;
    }
    boolean classReplaced =
        context
            .state()
            .classes
            .find(claim.className())
            .filter(now -> !now.uid().equals(intent.stored().classUid()))
            .isPresent();
    boolean rescheduled =
        Placement.followsScheduler(intent) && !spec.selectedNode().equals(claim.selectedNode());
    return classReplaced || rescheduled;
  }

  private Requeue finish(ClaimIntent intent, BooleanSupplier stillWanted) {
    VolumeSpec spec = intent.spec();
    EventRecorder.Subject claim = intent.subject();
    IntentRunner<Volume> runner = runner(intent);
    Attempt<Volume> attempt =
        intent.entry.isCopying()
            ? runner.finish()
            : context
                .events()
                .noteIfSlow(
                    claim,
                    "Provisioning",
                    "provisioning volume " + spec.name(),
                    context.settings().timing().firstRetry(),
                    runner::finish);
    if (attempt instanceof Attempt.Failed<Volume> failure) {
      return failure.error() instanceof CopyInProgressException copy
          ? intent.poll(claim, "Provisioning", copy)
          : afterFailure(intent, failure);
    }
    if (!stillWanted.getAsBoolean()) {
      return Requeue.NOW;
    }
    try {
      Volume volume = attempt.orThrow();
      ObjectNode object = ClaimRequest.volumeObject(volume, intent, context.runtime());
      new VolumeAffinity(context, claim).tie(object, volume);
      context.api().create(ApiResource.VOLUME, object);
    } catch (StorageException e) {
      return e.kind() == ErrorKind.ALREADY_EXISTS
          ? Requeue.NOW
          : context.events().failed(claim, FAILED, Operation.PROVISION, e);
    }
    context.events().note(claim, "ProvisioningSucceeded", "provisioned volume " + spec.name());
    return awaitInformer();
  }

  private Requeue afterFailure(ClaimIntent intent, Attempt.Failed<Volume> failure) {
    VolumeSpec spec = intent.spec();
    StorageException error = failure.error();
    Requeue retry =
        error.kind() == ErrorKind.NO_ROOM && placement.mayFitElsewhere(intent, error)
            ? Requeue.BACK_OFF
            : failed(intent.subject(), spec.className().orElse(""), error);
    Requeue requeue =
        failure.cleanUp().map(cleanUp -> report(intent, cleanUp, retry)).orElse(retry);
    if (error.kind() == ErrorKind.NO_ROOM) {
      placement.refused(intent, error);
    }
    return requeue;
  }

  private Requeue abandon(ClaimIntent intent, Requeue afterwards) {
    return report(intent, runner(intent).abandon(), afterwards);
  }

  private Requeue report(ClaimIntent intent, CleanUp cleanUp, Requeue afterwards) {
    String name = intent.spec().name();
    if (cleanUp instanceof CleanUp.Stuck stuck) {
      return context
          .events()
          .failed(
              intent.subject(),
              "ProvisioningCleanupFailed",
              Operation.ABANDON,
              stuck.error().in("cannot remove what an unfinished try has made"));
    }
    if (cleanUp instanceof CleanUp.Repeat repeat) {
      return Requeue.after(repeat.delay());
    }
    if (cleanUp instanceof CleanUp.Kept kept) {
      context
          .events()
          .warn(
              intent.subject(),
              "ProvisioningCleanupSkipped",
              "what was made for volume %s is kept, since %s; davit audit reports it if nothing does"
                  .formatted(name, kept.reason()));
    } else {
      LOG.info("abandoned the unfinished volume {} of {}", name, intent.subject());
    }
    return afterwards;
  }

  private IntentRunner<Volume> runner(ClaimIntent intent) {
    Volumes view =
        context
            .volumes()
            .withNotices(notice -> context.events().note(intent.subject(), "Provisioning", notice));
    return intent.runner(new VolumeCreation(view, intent.spec()));
  }

  private Requeue failed(EventRecorder.Subject claim, String className, StorageException error) {
    if (error.kind() == ErrorKind.NO_ROOM && !context.events().isNews(claim, NoRoom.REASON)) {
      LOG.debug("{}: {}", claim, EventRecorder.forOperator(error));
      return error instanceof NoRoom
          ? Requeue.BACK_OFF
          : EventRecorder.retryAfter(Operation.PROVISION, error);
    }
    if (error instanceof NoRoom) {
      context.events().warn(claim, NoRoom.REASON, error.getMessage());
      return Requeue.BACK_OFF;
    }
    return context
        .events()
        .failed(
            claim,
            FAILED,
            Operation.PROVISION,
            error instanceof ClusterApi.Conflict
                ? error
                : error.in("cannot provision with class \"" + className + "\""));
  }

  /** Requeues as a fallback for a broken watch. Normally the informer's event comes first. */
  private Requeue awaitInformer() {
    return Requeue.after(context.settings().timing().firstRetry().multipliedBy(10));
  }

  private static Set<String> keptFor(Duration time) {
    return Collections.newSetFromMap(
        Caffeine.newBuilder()
            .expireAfterWrite(time)
            .executor(Runnable::run)
            .<String, Boolean>build()
            .asMap());
  }
}
