package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.GroupIdRange;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Operation;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.ErrorPolicy;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Mismatches;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the volume for a claim, or removes one that was begun and is no longer wanted. Its key is
 * the volume's name.
 *
 * <p>The order is intent, back end, volume object. The intent goes only when the informer shows
 * that object, or the back end has been cleared. Claims get no finalizer, so any can be deleted at
 * once.
 */
final class ProvisionReconciler implements Reconciler {
  private static final Logger LOG = LoggerFactory.getLogger(ProvisionReconciler.class);
  private static final String FAILED = "ProvisioningFailed";
  private static final List<String> HAND_OFF =
      List.of(
          "volume.kubernetes.io/storage-provisioner",
          "volume.beta.kubernetes.io/storage-provisioner");

  private final ReconcileContext context;
  private final TakeOver takeOver;
  private final Consumer<String> intentEnded;

  /**
   * By volume name. The reconciler ends while a claim has no node, and the queue forgets its
   * failures.
   */
  private final Map<String, SentBack> sentBack = new ConcurrentHashMap<>();

  /** How often a claim has gone back to the scheduler for want of room, and when it last did. */
  private record SentBack(int times, long nanoTime) {}

  ProvisionReconciler(ReconcileContext context, TakeOver takeOver, Consumer<String> intentEnded) {
    this.context = context;
    this.takeOver = takeOver;
    this.intentEnded = intentEnded;
  }

  @Override
  public String name() {
    return "provision";
  }

  @Override
  public Requeue reconcile(String name) {
    Requeue requeue = advance(name);
    if (context.state().claimWanting(name).isEmpty()) {
      sentBack.remove(name);
    }
    return requeue;
  }

  private Requeue advance(String name) {
    if (context.intents().has(name)) {
      if (context.state().volumes.find(name).filter(context.intents()::isFulfilledBy).isPresent()) {
        end(name);
        return Requeue.DONE;
      }
      Optional<ConfigMapIntentStore.Open> intent = context.intents().open(name);
      if (intent.isPresent()) {
        return resume(intent.get());
      }
      intentEnded.accept(name);
    }
    if (context.state().volumes.find(name).isPresent()) {
      return Requeue.DONE;
    }
    return context
        .state()
        .claimWanting(name)
        .flatMap(
            claim ->
                context
                    .state()
                    .classes
                    .find(claim.className())
                    .map(found -> consider(claim, found)))
        .orElse(Requeue.DONE);
  }

  /** The class decides who serves a claim. Its annotations, which a tenant can write, say when. */
  private Requeue consider(ClaimObject claim, ClassObject storageClass) {
    String provisioner = storageClass.provisioner();
    boolean delayed = storageClass.waitsForConsumer();
    if (delayed && claim.selectedNode().isEmpty()) {
      return Requeue.DONE;
    }
    SentBack last = sentBack.get(claim.provisionedName());
    if (last != null) {
      Duration left =
          context
              .settings()
              .timing()
              .backOff(last.times())
              .minusNanos(System.nanoTime() - last.nanoTime());
      if (!left.isNegative()) {
        return Requeue.after(left);
      }
    }
    EventRecorder.Subject subject = EventRecorder.Subject.of(ApiResource.CLAIM, claim.json());
    if (takeOver.covers(provisioner)) {
      Optional<String> obstacle = takeOver.obstacle(provisioner);
      if (obstacle.isPresent()) {
        context.events().note(subject, "TakeOverIdle", obstacle.get());
        return Requeue.after(context.settings().timing().slowRetry());
      }
    } else if (!isHandedTo(provisioner, claim) || !context.serves(provisioner)) {
      return Requeue.DONE;
    }
    ConfigMapIntentStore.Open intent;
    try {
      // Kubernetes does not hand these claims over, so it may be about to bind one.
      if (takeOver.covers(provisioner) && !delayed && anExistingVolumeFits(claim)) {
        return Requeue.after(context.settings().timing().firstRetry().multipliedBy(5));
      }
      intent = writeIntent(claim, storageClass);
    } catch (StorageException e) {
      return context
          .events()
          .failed(subject, FAILED, Operation.PROVISION, inClass(storageClass.name(), e));
    }
    return finish(intent, () -> context.state().claimWanting(claim.provisionedName()).isPresent());
  }

  private static boolean isHandedTo(String provisioner, ClaimObject claim) {
    return HAND_OFF.stream()
        .anyMatch(key -> Meta.annotation(claim.json(), key).equals(provisioner));
  }

  private boolean anExistingVolumeFits(ClaimObject claim) {
    return Stream.of(claim.className(), Meta.key(claim.json()))
        .flatMap(context.state().volumes::indexed)
        .flatMap(volume -> Stream.ofNullable(volume.available()))
        .anyMatch(volume -> Mismatches.of(claim, volume, Optional.empty()).isEmpty());
  }

  private ConfigMapIntentStore.Open writeIntent(ClaimObject claim, ClassObject storageClass) {
    ClaimRequest request = ClaimRequest.of(claim, storageClass);
    context.runtime().validate(request.spec());
    Optional<GroupIdRange> groupIds = context.runtime().groupIds(request.spec());
    VolumeSpec storable = context.runtime().withoutInlineSecrets(request.spec());
    return context.intents().create(storable, groupIds, storageClass.uid(), request.volumeFields());
  }

  /** Goes on from the live objects: the informers may lag behind an earlier try. */
  private Requeue resume(ConfigMapIntentStore.Open intent) {
    VolumeSpec spec = intent.spec();
    Optional<ObjectNode> volume = context.read(ApiResource.VOLUME, spec.name());
    if (volume.isPresent()) {
      return meetExisting(intent, volume.get());
    }
    Optional<ClaimObject> claim =
        context
            .read(ApiResource.CLAIM, spec.claim().orElseThrow().toString())
            .map(ClaimObject::new)
            .filter(live -> waitsFor(live, spec));
    if (claim.isEmpty()) {
      // Another run could take the claim from an informer that lags, and provision it again.
      return abandon(intent, Requeue.DONE);
    }
    return intent.stored().abandoned() || isOutdated(intent.stored(), claim.get())
        ? abandon(intent, Requeue.NOW)
        : finish(intent, () -> true);
  }

  private static boolean waitsFor(ClaimObject claim, VolumeSpec spec) {
    return spec.claimUid().equals(Optional.of(claim.uid()))
        && claim.volumeName().map(spec.name()::equals).orElse(!claim.isBeingDeleted());
  }

  private boolean isOutdated(StoredIntent intent, ClaimObject claim) {
    VolumeSpec spec = intent.spec();
    if (claim.volumeName().isPresent()) {
      return false;
    }
    boolean classReplaced =
        context
            .state()
            .classes
            .find(claim.className())
            .filter(now -> !now.uid().equals(intent.classUid()))
            .isPresent();
    boolean rescheduled =
        spec.selectedNode().isPresent() && !spec.selectedNode().equals(claim.selectedNode());
    return classReplaced || rescheduled;
  }

  private Requeue finish(ConfigMapIntentStore.Open intent, BooleanSupplier stillWanted) {
    VolumeSpec spec = intent.spec();
    EventRecorder.Subject claim = subject(spec);
    context.events().note(claim, "Provisioning", "provisioning volume " + spec.name());
    Volume volume;
    try {
      volume =
          context
              .runtime()
              .withNotices(notice -> context.events().note(claim, "Provisioning", notice))
              .provision(spec, intent);
    } catch (StorageException e) {
      return provisionFailed(intent, e);
    }
    if (!stillWanted.getAsBoolean()) {
      return Requeue.NOW;
    }
    try {
      context.api().create(ApiResource.VOLUME, volumeObject(intent, volume));
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.ALREADY_EXISTS) {
        return Requeue.NOW;
      }
      return context.events().failed(claim, FAILED, Operation.PROVISION, e);
    }
    context.events().note(claim, "ProvisioningSucceeded", "provisioned volume " + spec.name());
    return awaitInformer();
  }

  private ObjectNode volumeObject(ConfigMapIntentStore.Open intent, Volume volume) {
    VolumeSpec spec = intent.spec();
    String driver = context.runtime().plugin(spec.provisioner()).info().driverName();
    ObjectNode object = ClaimRequest.volumeObject(volume, intent.stored(), driver);
    WellKnownNames.own(object, driver, context.runtime().installationId());
    object.withObject("/metadata/annotations").put(WellKnownNames.INTENT, intent.uid());
    // Under Retain too: if the object went before its intent, the data would pass for a leak.
    object.withArray("/metadata/finalizers").add(WellKnownNames.RECLAIM_FINALIZER);
    return object;
  }

  private Requeue provisionFailed(ConfigMapIntentStore.Open intent, StorageException error) {
    VolumeSpec spec = intent.spec();
    if (error.kind() == ErrorKind.OUTCOME_UNKNOWN) {
      intent.doubt();
    }
    Requeue retry =
        context
            .events()
            .failed(
                subject(spec),
                FAILED,
                Operation.PROVISION,
                inClass(spec.className().orElse(""), error));
    // Credentials that were refused would be refused for the clean-up too.
    if (ErrorPolicy.mayStillHappen(error.kind())
        || error.kind() == ErrorKind.DENIED
        || context.read(ApiResource.VOLUME, spec.name()).isPresent()) {
      return retry;
    }
    Requeue requeue = abandon(intent, retry);
    if (error.kind() == ErrorKind.NO_ROOM && spec.selectedNode().isPresent()) {
      reschedule(spec);
    }
    return requeue;
  }

  private void reschedule(VolumeSpec spec) {
    sentBack.compute(
        spec.name(),
        (name, last) -> new SentBack(last == null ? 1 : last.times() + 1, System.nanoTime()));
    context
        .read(ApiResource.CLAIM, spec.claim().orElseThrow().toString())
        .filter(claim -> spec.claimUid().equals(Optional.of(Meta.uid(claim))))
        .ifPresent(
            claim ->
                context
                    .api()
                    .patchIfUnchanged(
                        ApiResource.CLAIM,
                        claim,
                        ReconcileContext.annotationPatch(ClaimObject.SELECTED_NODE, null)));
  }

  /** Deals with an object that has the volume's name. Its data is never touched. */
  private Requeue meetExisting(ConfigMapIntentStore.Open intent, ObjectNode existing) {
    VolumeSpec spec = intent.spec();
    if (Meta.annotation(existing, WellKnownNames.INTENT).equals(intent.uid())) {
      return awaitInformer();
    }
    if (!intent.stored().abandoned() && mayBeOurs(intent, existing)) {
      if (context.state().volumes.find(spec.name()).isEmpty()) {
        return awaitInformer();
      }
      end(spec.name());
      return Requeue.DONE;
    }
    return abandon(intent, Requeue.DONE);
  }

  /** An object restored from a backup, or written by hand, can name the volume that we made. */
  private boolean mayBeOurs(ConfigMapIntentStore.Open intent, ObjectNode existing) {
    JsonNode csi = existing.at("/spec/csi");
    String ownDriver = context.runtime().plugin(intent.spec().provisioner()).info().driverName();
    String driver = csi.path("driver").asText("");
    if (!driver.equals(ownDriver) && !context.serves(driver)) {
      return false;
    }
    try {
      Volume ours = context.runtime().provision(intent.spec(), intent);
      return ours.driver().equals(driver)
          && ours.handle().equals(csi.path("volumeHandle").asText());
    } catch (StorageException e) {
      intent.doubt();
      context
          .events()
          .warn(
              subject(intent.spec()),
              FAILED,
              "cannot tell whether the existing volume %s is this claim's (%s); if it is, delete the ConfigMap %s"
                  .formatted(
                      intent.spec().name(),
                      e.getMessage(),
                      StoredIntent.configMapName(intent.spec().name())));
      throw e;
    }
  }

  /**
   * Clears the back end and removes the intent. After a call that was cut short it looks twice,
   * since the volume may appear just after the first look.
   */
  private Requeue abandon(ConfigMapIntentStore.Open intent, Requeue afterwards) {
    VolumeSpec spec = intent.spec();
    Duration unsettled = intent.unsettledFor();
    intent.markAbandoned();
    try {
      context.runtime().abandon(spec, intent);
    } catch (StorageException e) {
      return context
          .events()
          .failed(
              subject(spec),
              "ProvisioningCleanupFailed",
              Operation.ABANDON,
              e.in("cannot remove what an unfinished try has made"));
    }
    if (!unsettled.isZero()) {
      return Requeue.after(intent.unsettledFor());
    }
    end(spec.name());
    LOG.info(
        "abandoned the unfinished volume {} of claim {}", spec.name(), spec.claim().orElseThrow());
    return afterwards;
  }

  private void end(String name) {
    context.intents().remove(name);
    intentEnded.accept(name);
  }

  /** The informer's event comes sooner, unless the watch is broken. */
  private Requeue awaitInformer() {
    return Requeue.after(context.settings().timing().firstRetry().multipliedBy(10));
  }

  private static StorageException inClass(String className, StorageException error) {
    return error instanceof ClusterApi.Conflict
        ? error
        : error.in("cannot provision with class \"" + className + "\"");
  }

  private static EventRecorder.Subject subject(VolumeSpec spec) {
    ObjectRef claim = spec.claim().orElseThrow();
    return new EventRecorder.Subject(
        ApiResource.CLAIM, claim.namespace(), claim.name(), spec.claimUid().orElse(""));
  }
}
