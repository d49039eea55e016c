package io.davit.core.internal.controller;

import static java.util.Objects.requireNonNull;

import io.davit.core.Davit;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.controller.ClusterState.AttachmentState;
import io.davit.core.internal.controller.ClusterState.ClaimState;
import io.davit.core.internal.controller.ClusterState.PodState;
import io.davit.core.internal.controller.ClusterState.VolumeState;
import io.davit.core.internal.controller.WorkQueue.Adder;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.nodecalls.CallerSettings;
import io.davit.core.internal.nodecalls.NodeCaller;
import io.davit.core.internal.nodecalls.NodeVolumes;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.GroupIds;
import io.davit.core.internal.objects.VolumeObject;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One term as leader. It starts the informers, and turns their events into work for the
 * reconcilers. Each session starts with nothing in memory.
 */
final class LeaderSession implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LeaderSession.class);
  private static final Duration DRAIN_SLICE = Duration.ofMillis(50);

  private final ControllerSettings settings;
  private final GroupIds groupIds = new GroupIds();
  private final ClusterState state;
  private final ClaimIntentStore intents;
  private final SnapshotIntentStore snapshotIntents;
  private final EventRecorder events;
  private final WorkQueue queue;
  private final TakeOver takeOver;
  private final ProvisionReconciler provisioning;
  private final ReclaimReconciler reclaimer;
  private final UpkeepReconciler upkeep;
  private final AttachmentReconciler attaching;
  private final ResizeReconciler resizer;
  private final MoveReconciler moves;
  private final CopyTriggers copies;
  private final RoomTriggers rooms;
  private final Optional<NodeCaller> caller;
  private volatile boolean working;

  LeaderSession(ClusterApi api, Davit runtime, ControllerSettings settings) {
    this.settings = settings;
    state = new ClusterState(api, runtime.installationId());
    IntentConfigMaps configMaps =
        new IntentConfigMaps(api, settings.namespace(), runtime.installationId());
    Duration doubt = settings.timing().doubt();
    intents = new ClaimIntentStore(configMaps, runtime, doubt, groupIds, this::intentEnded);
    snapshotIntents =
        new SnapshotIntentStore(
            configMaps, new CopyHolds(runtime.home()), doubt, (name, intent) -> copyEnded(intent));
    events = new EventRecorder(api);
    queue = new WorkQueue(settings.workers(), settings.timing(), settings.meters());
    takeOver = new TakeOver(settings.takeOver(), api, state.drivers);
    CallerSettings calls =
        new CallerSettings(settings.namespace(), true, settings.timing().pickUp());
    caller = settings.nodeCalls() ? Optional.of(new NodeCaller(api, calls)) : Optional.empty();
    Optional<NodeVolumes> agents = caller.map(present -> new NodeVolumes(runtime, present));
    ReconcileContext context =
        new ReconcileContext(
            api, runtime, agents, state, intents, snapshotIntents, events, settings);
    reclaimer = new ReclaimReconciler(context);
    upkeep = new UpkeepReconciler(context);
    attaching = new AttachmentReconciler(context);
    resizer = new ResizeReconciler(context);
    moves = new MoveReconciler(context);
    provisioning = new ProvisionReconciler(context, takeOver);
    copies = new CopyTriggers(context, queue, provisioning, this::queueReclaim);
    rooms = new RoomTriggers(context, takeOver, queue::retryNow);
  }

  /** Returns once the intents are read. Reconcilers start when the informers are full. */
  void start() {
    loadIntents();
    state.claims.listen(this::claimChanged);
    state.volumes.listen(this::volumeChanged);
    state.classes.listen(this::classChanged);
    state.attachments.listen(this::attachmentChanged);
    state.pods.listen(this::podChanged);
    state.drivers.listen((before, after) -> queueEverything(true));
    Future<?> unused = state.start(!settings.takeOver().isEmpty()).thenRun(this::beginWork);
  }

  private void beginWork() {
    working = true;
    queueEverything(false);
    queue.add(new Chore("take-over", takeOver::log), "", "");
    Reconciler resync = new Chore("resync", this::resync);
    queue.repeat(settings.timing().resync(), () -> queue.add(resync, "", ""));
    queue.repeat(settings.timing().discovery(), this::queueMoves);
    caller.ifPresent(this::tendCalls);
    queue.start();
    rooms.start();
    state.snapshots.start(settings.timing().discovery(), copies);
    LOG.info(
        "working on {} claims, {} volumes and {} unfinished ones",
        state.claims.all().size(),
        state.volumes.all().size(),
        intents.size());
  }

  /** Work that calls the API server, and so belongs on no informer's or timer's thread. */
  private record Chore(String name, Runnable action) implements Reconciler {
    @Override
    public Requeue reconcile(String key) {
      action.run();
      return Requeue.DONE;
    }
  }

  private void tendCalls(NodeCaller calls) {
    Reconciler sweep = new Chore("node-calls", calls::sweep);
    queue.add(sweep, "", "");
    queue.repeat(settings.timing().resync(), () -> queue.add(sweep, "", ""));
    Reconciler look =
        new Chore(
            "failed-nodes",
            () -> {
              if (calls.nodes().haveChanged()) {
                queueEverything(true);
              }
            });
    queue.repeat(settings.timing().discovery(), () -> queue.add(look, "", ""));
  }

  private void queueMoves() {
    if (moves.takeTurn()) {
      queue.add(moves, "", "");
    }
  }

  private void resync() {
    loadIntents();
    queueEverything(false);
  }

  private void loadIntents() {
    intents.load();
    snapshotIntents.load();
    moves.load();
  }

  private void intentEnded(String volumeName, IntentEntry intent) {
    queueReclaim(volumeName);
    copyEnded(intent);
  }

  private void copyEnded(IntentEntry intent) {
    copies.intentEnded(intent);
  }

  /** Queues all that is unfinished; with no back-off, if what it waited for may have come. */
  void queueEverything(boolean resetBackOff) {
    Adder add = resetBackOff ? queue::addWithoutBackOff : queue::add;
    rooms.pluginsChanged();
    intents.entries().forEach((name, entry) -> add.to(provisioning, name, entry.backEnd));
    copies.queueEverything(add);
    for (ClaimState claim : state.claims.all()) {
      if (claim.unbound() != null) {
        add.to(provisioning, claim.unbound().provisionedName(), claim.className());
      } else if (claim.wantsGrowth()) {
        add.to(resizer, claim.key(), backEnd(claim));
      }
    }
    for (VolumeState volume : state.volumes.all()) {
      if (needsReclaimer(volume)) {
        add.to(reclaimer, volume.name(), volume.backEnd());
      }
      if (volume.upkeep().any()) {
        add.to(upkeep, volume.name(), volume.backEnd());
      }
      if (volume.growingOnNode()) {
        add.to(resizer, volume.claimKey(), volume.backEnd());
      }
    }
    for (AttachmentState attachment : state.attachments.all()) {
      if (attachment.unsettled()) {
        add.to(attaching, attachment.name(), backEnd(attachment));
      }
    }
  }

  private void claimChanged(@Nullable ClaimState before, @Nullable ClaimState after) {
    rooms.claimChanged(before, after);
    ClaimObject was = before == null ? null : before.unbound();
    ClaimObject is = after == null ? null : after.unbound();
    boolean same = was != null && is != null && was.uid().equals(is.uid());
    if (was != null && !same) {
      queue.addWithoutBackOff(provisioning, was.provisionedName(), was.className());
    }
    if (is != null && working) {
      // A claim that goes to and fro between the scheduler and a full back end keeps its back-off.
      boolean onlyRescheduled =
          was != null && was.withoutSelectedNode().equals(is.withoutSelectedNode());
      Adder add = onlyRescheduled ? queue::add : queue::addWithoutBackOff;
      add.to(provisioning, is.provisionedName(), is.className());
    }
    if (before != null && (after == null || !after.uid().equals(before.uid()))) {
      resizer.forget(before.key());
      moves.lookSoon();
    }
    if (working) {
      copies.claimChanged(before, after);
    }
    boolean grew =
        before != null
            && after != null
            && before.capacityBytes() > 0
            && after.capacityBytes() > before.capacityBytes();
    if (after != null && working && (after.wantsGrowth() || grew)) {
      queue.addWithoutBackOff(resizer, after.key(), backEnd(after));
    }
  }

  private void volumeChanged(@Nullable VolumeState before, @Nullable VolumeState after) {
    rooms.volumeChanged(before, after);
    VolumeState volume = after == null ? requireNonNull(before) : after;
    if (after == null) {
      // A volume that is being migrated comes back under its name, with its id.
      if (!volume.swapping()) {
        groupIds.release(volume.name());
      }
    } else if (before == null
        || !before.groupId().equals(after.groupId())
        || !before.className().equals(after.className())) {
      holdGroupId(after);
    }
    boolean wantedAgain = after == null && state.claimWanting(volume.name()).isPresent();
    if (intents.has(volume.name()) || wantedAgain) {
      queue.addWithoutBackOff(provisioning, volume.name(), volume.backEnd());
    }
    if (after == null) {
      // Another object with its handle may have been waiting for it to go.
      state.withHandle(volume.handle()).forEach(twin -> queueReclaim(twin.name()));
      return;
    }
    if (needsReclaimer(after)) {
      queue.addWithoutBackOff(reclaimer, after.name(), after.backEnd());
    }
    if (after.upkeep().any()) {
      queue.addWithoutBackOff(upkeep, after.name(), after.backEnd());
    }
    boolean claimWantsGrowth =
        state.claims.find(after.claimKey()).filter(ClaimState::wantsGrowth).isPresent();
    if (after.growingOnNode() || claimWantsGrowth) {
      queue.add(resizer, after.claimKey(), after.backEnd());
    }
  }

  private void holdGroupId(VolumeState volume) {
    OptionalInt id = VolumeObject.parseGroupId(volume.groupId());
    if (id.isPresent()) {
      groupIds.hold(volume.className(), volume.name(), id.getAsInt());
    } else if (!volume.groupId().isEmpty()) {
      LOG.warn(
          "volume {} has the group id \"{}\", which is no number and is skipped",
          volume.name(),
          volume.groupId());
    }
  }

  private void classChanged(@Nullable ClassObject before, @Nullable ClassObject after) {
    rooms.classChanged(before, after);
    if (after == null || !working) {
      return;
    }
    copies.classChanged();
    for (ClaimState claim : state.claims.all()) {
      if (claim.unbound() != null && claim.className().equals(after.name())) {
        queue.addWithoutBackOff(provisioning, claim.unbound().provisionedName(), after.name());
      } else if (claim.wantsGrowth() && classOf(claim).equals(after.name())) {
        queue.addWithoutBackOff(resizer, claim.key(), backEnd(claim));
      }
    }
  }

  private void attachmentChanged(
      @Nullable AttachmentState before, @Nullable AttachmentState after) {
    if (after != null && after.unsettled() && working) {
      queue.addWithoutBackOff(attaching, after.name(), backEnd(after));
    }
    if (before != null && after == null) {
      queueReclaim(before.volume());
      // Another node may be waiting for this one to let go.
      state
          .attachments
          .indexed(before.volume())
          .filter(AttachmentState::unsettled)
          .forEach(other -> queue.addWithoutBackOff(attaching, other.name(), backEnd(other)));
    }
  }

  private void podChanged(@Nullable PodState before, @Nullable PodState after) {
    for (String key : before == null ? List.<String>of() : before.claimKeys()) {
      if (state.pods.indexed(key).findAny().isEmpty()) {
        state
            .claims
            .find(key)
            .filter(ClaimState::wantsGrowth)
            .ifPresent(claim -> queue.addWithoutBackOff(resizer, key, backEnd(claim)));
      }
    }
  }

  private void queueReclaim(String volumeName) {
    state
        .volumes
        .find(volumeName)
        .filter(LeaderSession::needsReclaimer)
        .ifPresent(volume -> queue.addWithoutBackOff(reclaimer, volumeName, volume.backEnd()));
  }

  private static boolean needsReclaimer(VolumeState volume) {
    return !volume.driver().isEmpty() && volume.reclaim().needsWork();
  }

  /** A claim that has moved still names the class that it left. */
  private String classOf(ClaimState claim) {
    return state
        .volumes
        .find(claim.volumeName())
        .map(VolumeState::className)
        .orElse(claim.className());
  }

  private String backEnd(ClaimState claim) {
    return state
        .volumes
        .find(claim.volumeName())
        .map(VolumeState::backEnd)
        .orElse(claim.className());
  }

  private String backEnd(AttachmentState attachment) {
    return state
        .volumes
        .find(attachment.volume())
        .map(VolumeState::backEnd)
        .orElse("driver/" + attachment.driver());
  }

  boolean isWorking() {
    return working;
  }

  int queued() {
    return queue.size();
  }

  int unfinished() {
    return intents.size() + snapshotIntents.entries().size();
  }

  /** Returns how long the oldest intent has been open; 0 with none. */
  long oldestIntentSeconds() {
    Instant now = Instant.now();
    return Stream.concat(
            intents.entries().values().stream(), snapshotIntents.entries().values().stream())
        .mapToLong(entry -> Duration.between(entry.began, now).toSeconds())
        .reduce(0, Math::max);
  }

  /** Lets the reconcilers in flight end, and their events be written, for as long as it leads. */
  void drain(BooleanSupplier leading) throws InterruptedException {
    long end = System.nanoTime() + settings.timing().drain().toNanos();
    while (!queue.drain(DRAIN_SLICE) && end - System.nanoTime() > 0) {
      if (!leading.getAsBoolean()) {
        return;
      }
    }
    events.drain(settings.timing().drain().dividedBy(5));
  }

  @Override
  public void close() {
    working = false;
    queue.close();
    rooms.close();
    caller.ifPresent(NodeCaller::close);
    events.close();
    state.close();
  }
}
