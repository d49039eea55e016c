package io.davit.core.internal.node;

import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.api.host.Mounts;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.host.HostServices;
import java.nio.file.Path;
import java.time.Duration;

/**
 * Empty, read-only mounts on the targets that a repair has unbound. A container that starts
 * meanwhile would otherwise write to the node's own disk, and lose what it wrote.
 */
final class TargetCovers {
  private static final String SOURCE = "davit-awaiting-repair";
  private static final Duration LIMIT = Duration.ofSeconds(30);

  private TargetCovers() {}

  static boolean isCover(MountEntry entry) {
    return entry.source().equals(SOURCE);
  }

  /** Runs steps that may unbind targets, and leaves none bare if they fail. */
  static void ifItFails(NodeRecord record, HostServices host, Runnable steps) {
    try {
      steps.run();
    } catch (RuntimeException failure) {
      try {
        // The targets of a record from before a reboot have no users to protect.
        if (!record.awaitingRebind.isEmpty() && new MountVerdicts(host).isLive(record)) {
          place(record, host);
        }
      } catch (RuntimeException e) {
        failure.addSuppressed(e);
      }
      throw failure;
    }
  }

  /** Takes time of its own, since the repair may have run out of it, or been interrupted. */
  static void place(NodeRecord record, HostServices host) {
    boolean interrupted = Thread.interrupted();
    try {
      host.calls()
          .during(
              new CallScope(LIMIT, notice -> {}),
              () -> {
                coverBare(record, host.mounts());
                return record;
              });
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** A raw target needs none: it is then a plain file, which no container takes for a device. */
  private static void coverBare(NodeRecord record, Mounts mounts) {
    for (Path target : record.awaitingRebind) {
      if (!record.isRaw() && mounts.at(target).isEmpty()) {
        MountPoints.create(target, false);
        mounts.mount(MountCall.of("tmpfs", SOURCE, target).withOptions("ro", "size=4k", "mode=0"));
      }
    }
  }
}
