package io.davit.csi;

import io.davit.api.DevicePaths;
import io.davit.core.MountHealth;
import io.davit.core.MountHealth.State;
import io.davit.csi.MountOwners.Notice;
import io.davit.csi.MountOwners.Reason;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** Turns the looks at one volume into news: each fault is told once, and so is its end. */
final class MountHistory {
  /** A mount that is slow for a moment is no news. */
  static final int UNAVAILABLE_LOOKS = 3;

  private final Consumer<Notice> listener;
  private List<Path> targets = List.of();
  private String mountId = "";
  private long failures;
  private int unavailableLooks;
  private boolean dead;
  private boolean lacksPaths;

  /** The targets that it had when it was last seen dead. */
  private List<Path> stale = List.of();

  MountHistory(Consumer<Notice> listener) {
    this.listener = listener;
  }

  long failures() {
    return failures;
  }

  void see(MountHealth health) {
    List<Path> before = targets;
    targets = health.staged().targets();
    String problem = health.problem().orElse("");
    boolean isUp = health.state() == State.UP;
    boolean isNewMount = isUp && !mountId.isEmpty() && !mountId.equals(health.mountId());
    mountId = isUp || mountId.isEmpty() ? health.mountId() : mountId;

    if (health.state() == State.DEAD) {
      stale = targets;
      if (!dead) {
        dead = true;
        failures++;
        tell(
            Reason.MOUNT_DEAD,
            "the mount is dead (" + problem + ") and will be mounted again",
            stale);
      }
    } else if (isNewMount) {
      // A new pod's mount has repaired it, perhaps between two looks.
      failures += dead ? 0 : 1;
      stale = dead ? stale : before;
      repaired();
    } else if (dead && isUp) {
      repaired();
    }
    seeAvailability(health.state(), problem);
    health.paths().ifPresent(this::seePaths);
  }

  /** Notes that the volume has been mounted again. */
  void repaired() {
    dead = false;
    mountId = "";
    unavailableLooks = 0;
    tell(
        Reason.MOUNT_REPAIRED,
        "the mount was dead and has been mounted again",
        stale.stream().filter(targets::contains).toList());
  }

  void tell(Reason reason, String text, List<Path> staleTargets) {
    listener.accept(new Notice(reason, text, targets, staleTargets));
  }

  private void seeAvailability(State state, String problem) {
    if (state == State.UNAVAILABLE) {
      if (++unavailableLooks == UNAVAILABLE_LOOKS) {
        tell(
            Reason.MOUNT_UNAVAILABLE,
            "the mount does not work (" + problem + "), and stays in place so that it can recover",
            List.of());
      }
      return;
    }
    if (state == State.UP && unavailableLooks >= UNAVAILABLE_LOOKS) {
      tell(Reason.MOUNT_AVAILABLE, "the mount works again", List.of());
    }
    unavailableLooks = 0;
  }

  private void seePaths(DevicePaths paths) {
    if (paths.lost().isEmpty() == lacksPaths) {
      lacksPaths = !lacksPaths;
      if (lacksPaths) {
        tell(Reason.PATH_LOST, "the disk has " + paths, List.of());
      } else {
        tell(Reason.PATHS_RESTORED, "every path to the disk works again", List.of());
      }
    }
  }
}
