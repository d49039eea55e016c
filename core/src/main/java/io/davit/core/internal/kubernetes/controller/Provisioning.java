package io.davit.core.internal.kubernetes.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.GroupIdRange;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Operation;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.claims.ClaimObject;
import io.davit.core.internal.claims.ClassObject;
import io.davit.core.internal.claims.Mismatches;
import io.davit.core.internal.kubernetes.ClusterApi;
import io.davit.core.internal.kubernetes.Kind;
import io.davit.core.internal.kubernetes.Marks;
import io.davit.core.internal.kubernetes.Meta;
import io.davit.core.internal.kubernetes.StoredIntent;
import io.davit.core.internal.routing.ErrorPolicy;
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
 * <p>The order is intent, back end, volume object. The intent goes only when the mirror shows that
 * object, or the back end has been cleared. Claims get no finalizer, so any can be deleted at once.
 */
final class Provisioning implements Job {
  private static final Logger LOG = LoggerFactory.getLogger(Provisioning.class);
  private static final String FAILED = "ProvisioningFailed";
  private static final List<String> HAND_OFF =
      List.of(
          "volume.kubernetes.io/storage-provisioner",
          "volume.beta.kubernetes.io/storage-provisioner");

  private final Workspace work;
  private final TakeOver takeOver;
  private final Consumer<String> intentEnded;

  /** By volume name. The job ends while a claim has no node, and the queue forgets its failures. */
  private final Map<String, SentBack> sentBack = new ConcurrentHashMap<>();

  /** How often a claim has gone back to the scheduler for want of room, and when it last did. */
  private record SentBack(int times, long nanoTime) {}

  Provisioning(Workspace work, TakeOver takeOver, Consumer<String> intentEnded) {
    this.work = work;
    this.takeOver = takeOver;
    this.intentEnded = intentEnded;
  }

  @Override
  public String name() {
    return "provision";
  }

  @Override
  public Next run(String name) {
    Next next = advance(name);
    if (work.state().claimWanting(name).isEmpty()) {
      sentBack.remove(name);
    }
    return next;
  }

  private Next advance(String name) {
    if (work.intents().has(name)) {
      if (work.state().volumes.find(name).filter(work.intents()::isFulfilledBy).isPresent()) {
        end(name);
        return Next.DONE;
      }
      Optional<Intents.Open> intent = work.intents().open(name);
      if (intent.isPresent()) {
        return resume(intent.get());
      }
      intentEnded.accept(name);
    }
    if (work.state().volumes.find(name).isPresent()) {
      return Next.DONE;
    }
    return work.state()
        .claimWanting(name)
        .flatMap(
            claim ->
                work.state().classes.find(claim.className()).map(found -> consider(claim, found)))
        .orElse(Next.DONE);
  }

  /** The class decides who serves a claim. Its annotations, which a tenant can write, say when. */
  private Next consider(ClaimObject claim, ClassObject storageClass) {
    String provisioner = storageClass.provisioner();
    boolean delayed = storageClass.waitsForConsumer();
    if (delayed && claim.selectedNode().isEmpty()) {
      return Next.DONE;
    }
    SentBack last = sentBack.get(claim.provisionedName());
    if (last != null) {
      Duration left =
          work.settings()
              .timing()
              .backOff(last.times())
              .minusNanos(System.nanoTime() - last.nanoTime());
      if (!left.isNegative()) {
        return Next.after(left);
      }
    }
    Reporter.Subject subject = Reporter.Subject.of(Kind.CLAIM, claim.json());
    if (takeOver.covers(provisioner)) {
      Optional<String> obstacle = takeOver.obstacle(provisioner);
      if (obstacle.isPresent()) {
        work.reporter().note(subject, "TakeOverIdle", obstacle.get());
        return Next.after(work.settings().timing().slowRetry());
      }
    } else if (!isHandedTo(provisioner, claim) || !work.serves(provisioner)) {
      return Next.DONE;
    }
    Intents.Open intent;
    try {
      // Kubernetes does not hand these claims over, so it may be about to bind one.
      if (takeOver.covers(provisioner) && !delayed && anExistingVolumeFits(claim)) {
        return Next.after(work.settings().timing().firstRetry().multipliedBy(5));
      }
      intent = writeIntent(claim, storageClass);
    } catch (StorageException e) {
      return work.reporter()
          .failed(subject, FAILED, Operation.PROVISION, inClass(storageClass.name(), e));
    }
    return finish(intent, () -> work.state().claimWanting(claim.provisionedName()).isPresent());
  }

  private static boolean isHandedTo(String provisioner, ClaimObject claim) {
    return HAND_OFF.stream()
        .anyMatch(key -> Meta.annotation(claim.json(), key).equals(provisioner));
  }

  private boolean anExistingVolumeFits(ClaimObject claim) {
    return Stream.of(claim.className(), Meta.key(claim.json()))
        .flatMap(work.state().volumes::indexed)
        .flatMap(volume -> Stream.ofNullable(volume.available()))
        .anyMatch(volume -> Mismatches.of(claim, volume, Optional.empty()).isEmpty());
  }

  private Intents.Open writeIntent(ClaimObject claim, ClassObject storageClass) {
    ClaimRequest request = ClaimRequest.of(claim, storageClass);
    work.runtime().validate(request.spec());
    Optional<GroupIdRange> groupIds = work.runtime().groupIds(request.spec());
    VolumeSpec storable = work.runtime().withoutInlineSecrets(request.spec());
    return work.intents().create(storable, groupIds, storageClass.uid(), request.volumeFields());
  }

  /** Goes on from the live objects: the mirrors may lag behind an earlier try. */
  private Next resume(Intents.Open intent) {
    VolumeSpec spec = intent.spec();
    Optional<ObjectNode> volume = work.read(Kind.VOLUME, spec.name());
    if (volume.isPresent()) {
      return meetExisting(intent, volume.get());
    }
    Optional<ClaimObject> claim =
        work.read(Kind.CLAIM, spec.claim().orElseThrow().toString())
            .map(ClaimObject::new)
            .filter(live -> waitsFor(live, spec));
    if (claim.isEmpty()) {
      // Another run could take the claim from a mirror that lags, and provision it again.
      return abandon(intent, Next.DONE);
    }
    return intent.stored().abandoned() || isOutdated(intent.stored(), claim.get())
        ? abandon(intent, Next.NOW)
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
        work.state()
            .classes
            .find(claim.className())
            .filter(now -> !now.uid().equals(intent.classUid()))
            .isPresent();
    boolean rescheduled =
        spec.selectedNode().isPresent() && !spec.selectedNode().equals(claim.selectedNode());
    return classReplaced || rescheduled;
  }

  private Next finish(Intents.Open intent, BooleanSupplier stillWanted) {
    VolumeSpec spec = intent.spec();
    Reporter.Subject claim = subject(spec);
    work.reporter().note(claim, "Provisioning", "provisioning volume " + spec.name());
    Volume volume;
    try {
      volume =
          work.runtime()
              .withNotices(notice -> work.reporter().note(claim, "Provisioning", notice))
              .provision(spec, intent);
    } catch (StorageException e) {
      return provisionFailed(intent, e);
    }
    if (!stillWanted.getAsBoolean()) {
      return Next.NOW;
    }
    try {
      work.api().create(Kind.VOLUME, volumeObject(intent, volume));
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.ALREADY_EXISTS) {
        return Next.NOW;
      }
      return work.reporter().failed(claim, FAILED, Operation.PROVISION, e);
    }
    work.reporter().note(claim, "ProvisioningSucceeded", "provisioned volume " + spec.name());
    return awaitMirror();
  }

  private ObjectNode volumeObject(Intents.Open intent, Volume volume) {
    VolumeSpec spec = intent.spec();
    String driver = work.runtime().plugin(spec.provisioner()).info().driverName();
    ObjectNode object = ClaimRequest.volumeObject(volume, intent.stored(), driver);
    Marks.own(object, driver, work.runtime().installationId());
    object.withObject("/metadata/annotations").put(Marks.INTENT, intent.uid());
    // Under Retain too: if the object went before its intent, the data would pass for a leak.
    object.withArray("/metadata/finalizers").add(Marks.RECLAIM_FINALIZER);
    return object;
  }

  private Next provisionFailed(Intents.Open intent, StorageException error) {
    VolumeSpec spec = intent.spec();
    if (error.kind() == ErrorKind.OUTCOME_UNKNOWN) {
      intent.doubt();
    }
    Next retry =
        work.reporter()
            .failed(
                subject(spec),
                FAILED,
                Operation.PROVISION,
                inClass(spec.className().orElse(""), error));
    // Credentials that were refused would be refused for the clean-up too.
    if (ErrorPolicy.mayStillHappen(error.kind())
        || error.kind() == ErrorKind.DENIED
        || work.read(Kind.VOLUME, spec.name()).isPresent()) {
      return retry;
    }
    Next next = abandon(intent, retry);
    if (error.kind() == ErrorKind.NO_ROOM && spec.selectedNode().isPresent()) {
      reschedule(spec);
    }
    return next;
  }

  private void reschedule(VolumeSpec spec) {
    sentBack.compute(
        spec.name(),
        (name, last) -> new SentBack(last == null ? 1 : last.times() + 1, System.nanoTime()));
    work.read(Kind.CLAIM, spec.claim().orElseThrow().toString())
        .filter(claim -> spec.claimUid().equals(Optional.of(Meta.uid(claim))))
        .ifPresent(
            claim ->
                work.api()
                    .patchIfUnchanged(
                        Kind.CLAIM,
                        claim,
                        Workspace.annotationPatch(ClaimObject.SELECTED_NODE, null)));
  }

  /** Deals with an object that has the volume's name. Its data is never touched. */
  private Next meetExisting(Intents.Open intent, ObjectNode existing) {
    VolumeSpec spec = intent.spec();
    if (Meta.annotation(existing, Marks.INTENT).equals(intent.uid())) {
      return awaitMirror();
    }
    if (!intent.stored().abandoned() && mayBeOurs(intent, existing)) {
      if (work.state().volumes.find(spec.name()).isEmpty()) {
        return awaitMirror();
      }
      end(spec.name());
      return Next.DONE;
    }
    return abandon(intent, Next.DONE);
  }

  /** An object restored from a backup, or written by hand, can name the volume that we made. */
  private boolean mayBeOurs(Intents.Open intent, ObjectNode existing) {
    JsonNode csi = existing.at("/spec/csi");
    String ownDriver = work.runtime().plugin(intent.spec().provisioner()).info().driverName();
    String driver = csi.path("driver").asText("");
    if (!driver.equals(ownDriver) && !work.serves(driver)) {
      return false;
    }
    try {
      Volume ours = work.runtime().provision(intent.spec(), intent);
      return ours.driver().equals(driver)
          && ours.handle().equals(csi.path("volumeHandle").asText());
    } catch (StorageException e) {
      intent.doubt();
      work.reporter()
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
  private Next abandon(Intents.Open intent, Next afterwards) {
    VolumeSpec spec = intent.spec();
    Duration unsettled = intent.unsettledFor();
    intent.markAbandoned();
    try {
      work.runtime().abandon(spec, intent);
    } catch (StorageException e) {
      return work.reporter()
          .failed(
              subject(spec),
              "ProvisioningCleanupFailed",
              Operation.ABANDON,
              e.in("cannot remove what an unfinished try has made"));
    }
    if (!unsettled.isZero()) {
      return Next.after(intent.unsettledFor());
    }
    end(spec.name());
    LOG.info(
        "abandoned the unfinished volume {} of claim {}", spec.name(), spec.claim().orElseThrow());
    return afterwards;
  }

  private void end(String name) {
    work.intents().remove(name);
    intentEnded.accept(name);
  }

  /** The mirror's event comes sooner, unless the watch is broken. */
  private Next awaitMirror() {
    return Next.after(work.settings().timing().firstRetry().multipliedBy(10));
  }

  private static StorageException inClass(String className, StorageException error) {
    return error instanceof ClusterApi.Conflict
        ? error
        : error.in("cannot provision with class \"" + className + "\"");
  }

  private static Reporter.Subject subject(VolumeSpec spec) {
    ObjectRef claim = spec.claim().orElseThrow();
    return new Reporter.Subject(
        Kind.CLAIM, claim.namespace(), claim.name(), spec.claimUid().orElse(""));
  }
}
