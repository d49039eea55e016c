package io.davit.csi;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretUse;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.MountHealth;
import io.davit.core.MountHealth.State;
import io.davit.core.Usage;
import io.davit.csi.MountOwners.Notice;
import io.davit.csi.MountOwners.Reason;
import io.micrometer.core.instrument.Tags;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One volume under a {@link MountWatch}. Whatever can wait for a mount or a server runs on the
 * watch's threads and outside this object's lock, one job of each kind at a time.
 */
final class WatchedMount {
  private static final Logger LOG = LoggerFactory.getLogger(MountWatch.class);

  // In looks. A move gives a volume to another claim.
  private static final int CLAIM_LASTS = 120;
  private static final int CLAIM_RETRY = 12;
  private static final int USAGE_LASTS = 14;
  private static final int CHANGED_USAGE_LASTS = 2;

  private final MountWatch watch;
  private final StagedVolumes volumes;
  private final StagedMemory memory;
  private final MountMeters meters;
  private final MountHistory history = new MountHistory(this::announce);
  private final Retry repairs = new Retry();
  private final Retry logins = new Retry();

  private MountHealth health;
  private long look;
  private Optional<ObjectRef> claim = Optional.empty();
  private long claimDueAt;
  private boolean claimAsked;
  private boolean askingClaim;
  private boolean measuring;
  private long measuredAt;
  private long freeWhenMeasured;
  private boolean restoringPaths;
  private boolean repairing;
  private OptionalLong repairEndedAt = OptionalLong.empty();
  private boolean gone;

  WatchedMount(MountWatch watch, StagedVolumes volumes, StagedMemory memory, MountHealth first) {
    this.watch = watch;
    this.volumes = volumes;
    this.memory = memory;
    meters = new MountMeters(watch.registry());
    health = first;
  }

  /** Returns false once the volume has been unstaged, even if it was staged again since. */
  boolean isOf(StagedMemory present) {
    return memory == present;
  }

  /** Takes the result of a look that began at this {@link System#nanoTime}. */
  synchronized void see(MountHealth seen, long began) {
    look++;
    // A look beside a repair sees its steps.
    if (!repairing && repairEndedAt.stream().allMatch(ended -> began - ended > 0)) {
      health = seen;
      history.see(seen);
      startMending();
    }
    if (!askingClaim && look >= claimDueAt) {
      askingClaim = true;
      String name = volume().name();
      watch.claimLookups().execute(() -> findClaim(name));
    }
    show();
  }

  /** Returns how many looks ago it was last measured, if it is time to do that again. */
  synchronized Optional<Long> usageOverdue() {
    if (measuring || repairing || health.state() != State.UP) {
      return Optional.empty();
    }
    if (measuredAt == 0) {
      return Optional.of(Long.MAX_VALUE);
    }
    // kubelet asks for the same figures about once a minute, which saves measuring them again.
    long age =
        Math.min(
            look - measuredAt,
            memory.usageAge().map(time -> time.dividedBy(watch.interval())).orElse(Long.MAX_VALUE));
    long change = Math.abs(health.availableBytes().orElse(0) - freeWhenMeasured);
    boolean changed = change > memory.lastUsage().map(Usage::totalBytes).orElse(0L) / 100;
    return Optional.of(age).filter(due -> age >= (changed ? CHANGED_USAGE_LASTS : USAGE_LASTS));
  }

  synchronized void startMeasuring() {
    measuring = true;
    measuredAt = look;
    freeWhenMeasured = health.availableBytes().orElse(0);
    String handle = volume().handle();
    Path path = health.staged().stagingPath();
    watch.measurements().execute(() -> measure(handle, path));
  }

  synchronized boolean isMeasuring() {
    return measuring;
  }

  synchronized boolean isRepairing() {
    return repairing;
  }

  synchronized void hideMeters() {
    meters.remove();
  }

  synchronized void drop() {
    gone = true;
    meters.remove();
    volumes.forget(volume().handle(), memory);
  }

  private void startMending() {
    Volume volume = volume();
    boolean lacksPaths = health.paths().filter(paths -> !paths.lost().isEmpty()).isPresent();
    if (!lacksPaths) {
      logins.forgetFailure();
    }
    if (health.state() == State.UP) {
      repairs.forgetFailure();
    }
    if (restoringPaths) {
      return;
    }
    if (health.state() == State.DEAD && repairs.isDue(look)) {
      repairing = true;
      watch.repairs(repairs.isRepeat(look)).execute(() -> repair(volume));
    } else if (lacksPaths && logins.isDue(look)) {
      restoringPaths = true;
      watch.repairs(logins.isRepeat(look)).execute(() -> restorePaths(volume));
    }
  }

  private void repair(Volume volume) {
    boolean mountedAgain = false;
    Optional<RuntimeException> failure = Optional.empty();
    try {
      mountedAgain = volumes.repair(volume, watch.owners());
    } catch (RuntimeException e) {
      failure = Optional.of(e);
    }
    synchronized (this) {
      repairing = false;
      repairEndedAt = OptionalLong.of(System.nanoTime());
      repairs.tried(look);
      if (mountedAgain) {
        history.repaired();
      }
      failure.ifPresent(
          e ->
              failed(
                  e,
                  repairs,
                  Reason.MOUNT_REPAIR_FAILED,
                  "the dead mount cannot be mounted again yet"));
    }
  }

  private void restorePaths(Volume volume) {
    Optional<RuntimeException> failure = Optional.empty();
    try {
      volumes.restorePaths(volume.handle());
    } catch (RuntimeException e) {
      failure = Optional.of(e);
    }
    synchronized (this) {
      restoringPaths = false;
      logins.tried(look);
      failure.ifPresent(
          e ->
              failed(e, logins, Reason.PATH_RESTORE_FAILED, "a lost path cannot be connected yet"));
    }
  }

  private void failed(RuntimeException failure, Retry retry, Reason reason, String what) {
    StorageException error =
        failure instanceof StorageException known
            ? known
            : ErrorKind.FAILED.error("an unexpected error").withDetail(failure.toString());
    // The client has unstaged it meanwhile, or this process is stopping.
    if (gone
        || watch.isClosed()
        || (error.kind() == ErrorKind.NOT_FOUND && volumes.find(volume().handle()).isEmpty())) {
      return;
    }
    String text = what + ": " + error.getMessage();
    if (memory.withSecrets().isEmpty()
        && volume()
            .secretRef(SecretUse.MOUNT)
            .filter(ref -> error.getMessage().contains(ref.toString()))
            .isPresent()) {
      text +=
          ". Davit forgets the Secrets that it was handed when it restarts, and gets this one again with the volume's next user on this node";
    }
    if (retry.isNews(text, look)) {
      history.tell(
          reason,
          text,
          reason == Reason.MOUNT_REPAIR_FAILED ? health.staged().targets() : List.of());
      error.detail().ifPresent(detail -> LOG.warn("volume {}: {}", volume().name(), detail));
    }
  }

  private void measure(String handle, Path path) {
    try {
      volumes.measure(handle, path);
    } catch (StorageException e) {
      LOG.debug("the usage of volume {} is not known: {}", handle, e.getMessage());
    } finally {
      synchronized (this) {
        measuring = false;
        show();
      }
    }
  }

  private void findClaim(String name) {
    Optional<ObjectRef> found = Optional.empty();
    boolean answered = false;
    try {
      found = watch.owners().claimOf(name);
      answered = true;
    } catch (StorageException e) {
      LOG.debug("the claim of volume {} is not known: {}", name, e.getMessage());
    } finally {
      synchronized (this) {
        claim = answered ? found : claim;
        claimDueAt = look + (answered ? CLAIM_LASTS : CLAIM_RETRY);
        claimAsked = true;
        askingClaim = false;
        show();
      }
    }
  }

  /** Waits one look for the claim, since a series whose labels change is a new series. */
  private void show() {
    if (!gone && (claimAsked || look > 1)) {
      Tags tags =
          Tags.of("plugin", health.pluginId(), "node", watch.node(), "volume", volume().name())
              .and("claim_namespace", claim.map(ObjectRef::namespace).orElse(""))
              .and("claim", claim.map(ObjectRef::name).orElse(""));
      meters.show(tags, health, history.failures(), memory.lastUsage());
    }
  }

  private void announce(Notice notice) {
    String name = volume().name();
    String subject = name + claim.map(known -> " of claim " + known).orElse("");
    if (notice.reason().isWarning) {
      LOG.warn("volume {}: {}: {}", subject, notice.reason().word, notice.text());
    } else {
      LOG.info("volume {}: {}: {}", subject, notice.reason().word, notice.text());
    }
    watch.tell(name, notice);
  }

  private Volume volume() {
    return health.staged().volume();
  }
}
