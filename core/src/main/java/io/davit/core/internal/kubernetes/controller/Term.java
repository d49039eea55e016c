package io.davit.core.internal.kubernetes.controller;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.internal.claims.ClaimObject;
import io.davit.core.internal.claims.ClassObject;
import io.davit.core.internal.claims.GroupIds;
import io.davit.core.internal.claims.VolumeObject;
import io.davit.core.internal.kubernetes.ClusterApi;
import io.davit.core.internal.kubernetes.controller.ClusterState.AttachmentState;
import io.davit.core.internal.kubernetes.controller.ClusterState.ClaimState;
import io.davit.core.internal.kubernetes.controller.ClusterState.VolumeState;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One spell as leader: it turns changes in the cluster into queued jobs. It inherits no memory. */
final class Term implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Term.class);
  private static final Duration DRAIN_SLICE = Duration.ofMillis(50);

  private final ControllerSettings settings;
  private final GroupIds groupIds = new GroupIds();
  private final ClusterState state;
  private final Intents intents;
  private final Reporter reporter;
  private final WorkQueue queue;
  private final TakeOver takeOver;
  private final Provisioning provisioning;
  private final Reclaimer reclaimer;
  private final Attaching attaching;
  private final Resizer resizer;
  private volatile boolean working;

  Term(ClusterApi api, Davit runtime, ControllerSettings settings) {
    this.settings = settings;
    state = new ClusterState(api, runtime.installationId());
    intents =
        new Intents(
            api,
            settings.namespace(),
            runtime.installationId(),
            groupIds,
            settings.timing().settle());
    reporter = new Reporter(api);
    queue = new WorkQueue(settings.workers(), settings.timing(), settings.meters());
    takeOver = new TakeOver(settings.takeOver(), api, state.drivers);
    Workspace work = new Workspace(api, runtime, state, intents, reporter, settings);
    reclaimer = new Reclaimer(work);
    attaching = new Attaching(work);
    resizer = new Resizer(work);
    provisioning = new Provisioning(work, takeOver, this::queueReclaim);
  }

  /** Returns once the intents are read. Jobs start when the mirrors are full. */
  void start() {
    intents.load();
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
    Job resync = new Chore("resync", this::resync);
    queue.repeat(settings.timing().resync(), () -> queue.add(resync, "", ""));
    queue.start();
    LOG.info(
        "working on {} claims, {} volumes and {} unfinished ones",
        state.claims.all().size(),
        state.volumes.all().size(),
        intents.size());
  }

  /** Work that calls the API server, and so belongs on no informer's or timer's thread. */
  private record Chore(String name, Runnable action) implements Job {
    @Override
    public Next run(String key) {
      action.run();
      return Next.DONE;
    }
  }

  private void resync() {
    intents.load();
    queueEverything(false);
  }

  /** Queues all that is unfinished; afresh, if something that it waited for may have come. */
  void queueEverything(boolean afresh) {
    Adder add = afresh ? queue::addAfresh : queue::add;
    intents.forEach((name, lane) -> add.to(provisioning, name, lane));
    for (ClaimState claim : state.claims.all()) {
      if (claim.unbound() != null) {
        add.to(provisioning, claim.unbound().provisionedName(), claim.className());
      } else if (claim.wantsGrowth()) {
        add.to(resizer, claim.key(), claim.className());
      }
    }
    for (VolumeState volume : state.volumes.all()) {
      if (needsReclaimer(volume)) {
        add.to(reclaimer, volume.name(), volume.lane());
      }
      if (volume.growingOnNode()) {
        add.to(resizer, volume.claimKey(), volume.lane());
      }
    }
    for (AttachmentState attachment : state.attachments.all()) {
      if (attachment.unsettled()) {
        add.to(attaching, attachment.name(), lane(attachment));
      }
    }
  }

  private interface Adder {
    void to(Job job, String key, String lane);
  }

  private void claimChanged(@Nullable ClaimState before, @Nullable ClaimState after) {
    ClaimObject was = before == null ? null : before.unbound();
    ClaimObject is = after == null ? null : after.unbound();
    boolean same = was != null && is != null && was.uid().equals(is.uid());
    if (was != null && !same) {
      queue.addAfresh(provisioning, was.provisionedName(), was.className());
    }
    if (is != null && working) {
      queue.addAfresh(provisioning, is.provisionedName(), is.className());
    }
    if (before != null && (after == null || !after.uid().equals(before.uid()))) {
      resizer.forget(before.key());
    }
    boolean grew =
        before != null
            && after != null
            && before.capacityBytes() > 0
            && after.capacityBytes() > before.capacityBytes();
    if (after != null && working && (after.wantsGrowth() || grew)) {
      queue.addAfresh(resizer, after.key(), after.className());
    }
  }

  private void volumeChanged(@Nullable VolumeState before, @Nullable VolumeState after) {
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
      queue.addAfresh(provisioning, volume.name(), volume.lane());
    }
    if (after == null) {
      return;
    }
    if (needsReclaimer(after)) {
      queue.addAfresh(reclaimer, after.name(), after.lane());
    }
    boolean claimWantsGrowth =
        state.claims.find(after.claimKey()).filter(ClaimState::wantsGrowth).isPresent();
    if (after.growingOnNode() || claimWantsGrowth) {
      queue.add(resizer, after.claimKey(), after.lane());
    }
  }

  private void holdGroupId(VolumeState volume) {
    ObjectNode annotated = Workspace.annotationPatch(Volume.GROUP_ID_ANNOTATION, volume.groupId());
    OptionalInt id = new VolumeObject(annotated).groupId();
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
    if (after == null || !working) {
      return;
    }
    for (ClaimState claim : state.claims.all()) {
      if (claim.unbound() != null && claim.className().equals(after.name())) {
        queue.addAfresh(provisioning, claim.unbound().provisionedName(), after.name());
      }
    }
  }

  private void attachmentChanged(
      @Nullable AttachmentState before, @Nullable AttachmentState after) {
    if (after != null && after.unsettled() && working) {
      queue.addAfresh(attaching, after.name(), lane(after));
    }
    if (before != null && after == null) {
      queueReclaim(before.volume());
      // Another node may be waiting for this one to let go.
      state
          .attachments
          .indexed(before.volume())
          .filter(AttachmentState::unsettled)
          .forEach(other -> queue.addAfresh(attaching, other.name(), lane(other)));
    }
  }

  private void podChanged(@Nullable List<String> before, @Nullable List<String> after) {
    for (String key : before == null ? List.<String>of() : before) {
      if (state.pods.indexed(key).findAny().isEmpty()) {
        state
            .claims
            .find(key)
            .filter(ClaimState::wantsGrowth)
            .ifPresent(claim -> queue.addAfresh(resizer, key, claim.className()));
      }
    }
  }

  private void queueReclaim(String volumeName) {
    state
        .volumes
        .find(volumeName)
        .filter(Term::needsReclaimer)
        .ifPresent(volume -> queue.addAfresh(reclaimer, volumeName, volume.lane()));
  }

  private static boolean needsReclaimer(VolumeState volume) {
    return !volume.driver().isEmpty() && volume.reclaim().needsWork();
  }

  private String lane(AttachmentState attachment) {
    return state
        .volumes
        .find(attachment.volume())
        .map(VolumeState::lane)
        .orElse("driver/" + attachment.driver());
  }

  boolean isWorking() {
    return working;
  }

  int queued() {
    return queue.size();
  }

  int unfinished() {
    return intents.size();
  }

  /** Lets the jobs in flight end, and their events be written, for as long as it leads. */
  void drain(BooleanSupplier leading) throws InterruptedException {
    long end = System.nanoTime() + settings.timing().drain().toNanos();
    while (!queue.drain(DRAIN_SLICE) && end - System.nanoTime() > 0) {
      if (!leading.getAsBoolean()) {
        return;
      }
    }
    reporter.drain(settings.timing().drain().dividedBy(5));
  }

  @Override
  public void close() {
    working = false;
    queue.close();
    reporter.close();
    state.close();
  }
}
