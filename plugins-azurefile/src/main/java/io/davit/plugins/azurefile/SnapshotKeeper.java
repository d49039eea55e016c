package io.davit.plugins.azurefile;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.api.host.Host;
import io.davit.api.host.Locks;
import io.davit.plugins.azurefile.model.ShareSnapshot;
import io.davit.plugins.azurefile.model.Shares;
import io.davit.plugins.azurefile.model.SnapshotTime;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Takes and removes snapshots by name. Azure knows a snapshot only by its time, and takes a new one
 * for each request that arrives, so a request that went unanswered may have left a twin.
 */
final class SnapshotKeeper {
  private final Host host;
  private final Locks locks;

  @Inject
  SnapshotKeeper(Host host, Locks locks) {
    this.host = host;
    this.locks = locks;
  }

  /**
   * Returns the oldest snapshot of this name, taking one if there is none, and removes its twins.
   */
  SnapshotTime take(Shares shares, Volume source, String name) {
    String share = new ShareVolume(source).share();
    return locks.call(
        ShareKeeper.lock(shares, share),
        () -> {
          List<SnapshotTime> twins = named(shares, share, name);
          if (twins.isEmpty()) {
            SnapshotTime taken = create(shares, source, name);
            twins = new ArrayList<>(named(shares, share, name));
            if (!twins.contains(taken)) {
              twins.add(taken);
            }
          }
          twins.stream().skip(1).forEach(twin -> shares.deleteSnapshot(share, twin));
          return twins.get(0);
        });
  }

  /** Takes a snapshot with no listing, for a caller that will {@link #removeNamed} it. */
  SnapshotTime takeAnother(Shares shares, Volume source, String name) {
    return locks.call(
        ShareKeeper.lock(shares, new ShareVolume(source).share()),
        () -> create(shares, source, name));
  }

  void removeNamed(Shares shares, String share, String name) {
    named(shares, share, name).forEach(time -> shares.deleteSnapshot(share, time));
  }

  /** Removes a snapshot. Its twins go first, since it alone leads a later try to them. */
  void remove(Shares shares, ShareSnapshot snapshot) {
    SnapshotMarks.of(snapshot).name().stream()
        .flatMap(name -> named(shares, snapshot.share(), name).stream())
        // An older one is the real snapshot, of which this is a twin.
        .filter(twin -> twin.instant().isAfter(snapshot.time().instant()))
        .forEach(twin -> shares.deleteSnapshot(snapshot.share(), twin));
    shares.deleteSnapshot(snapshot.share(), snapshot.time());
  }

  private SnapshotTime create(Shares shares, Volume source, String name) {
    ShareVolume volume = new ShareVolume(source);
    if (!volume.existsIn(shares)) {
      throw ErrorKind.NOT_FOUND.error(
          "account %s no longer has the share %s of volume %s",
          shares.account(), volume.share(), source.name());
    }
    SnapshotMarks marks = SnapshotMarks.of(name, host.installationId(), source);
    return shares.takeSnapshot(volume.share(), marks.metadata());
  }

  /** Returns the times, oldest first. */
  private List<SnapshotTime> named(Shares shares, String share, String name) {
    return shares.snapshots(Optional.of(share)).stream()
        .filter(snapshot -> SnapshotMarks.of(snapshot).isTakenBy(host.installationId()))
        .filter(snapshot -> SnapshotMarks.of(snapshot).name().equals(Optional.of(name)))
        .map(ShareSnapshot::time)
        .sorted(Comparator.comparing(SnapshotTime::instant))
        .toList();
  }
}
