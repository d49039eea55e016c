package io.davit.standin.azure;

import static io.davit.standin.azure.Refusal.require;
import static io.davit.standin.azure.Subscription.get;

import io.davit.standin.azure.Subscription.Share;
import io.davit.standin.azure.Subscription.Snapshot;
import io.davit.standin.azure.Subscription.Stored;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rules for what a share holds: its snapshots and its files. */
final class Contents {
  private Contents() {}

  static Snapshot takeSnapshot(Stored account, String name, Map<String, String> metadata) {
    Share share = get(account, name);
    require(share.snapshots() < 200, 409, "ShareSnapshotCountExceeded");
    // Azure's times end in zeros, which a client must not drop.
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    account.lastSnapshot =
        now.isAfter(account.lastSnapshot) ? now : account.lastSnapshot.plusMillis(10);
    Snapshot snapshot =
        new Snapshot(
            name,
            Item.format(account.lastSnapshot),
            share.quotaGib(),
            metadata.isEmpty() ? share.metadata() : Map.copyOf(metadata));
    account.snapshots.put(snapshot.id(), snapshot);
    account.trees.put(snapshot.id(), account.trees.get(name).snapshot());
    count(account, share, 1);
    return snapshot;
  }

  static Snapshot snapshot(Stored account, String share, String time) {
    require(isTime(time), 400, "InvalidQueryParameterValue");
    get(account, share);
    require(account.snapshots.containsKey(share + "@" + time), 404, "ShareSnapshotNotFound");
    return account.snapshots.get(share + "@" + time);
  }

  static void deleteSnapshot(Stored account, String share, String time) {
    String id = snapshot(account, share, time).id();
    account.snapshots.remove(id);
    account.trees.remove(id);
    count(account, get(account, share), -1);
  }

  private static void count(Stored account, Share old, int more) {
    account.shares.put(
        old.name(), new Share(old.name(), old.quotaGib(), old.metadata(), old.snapshots() + more));
  }

  /** Returns the files of a snapshot, or with no time those of the share. */
  static Tree tree(Stored account, String share, @Nullable String time) {
    return account.trees.get(
        time == null ? get(account, share).name() : snapshot(account, share, time).id());
  }

  /** Returns the bytes in a share's files, also those that came over SMB. */
  static long usage(Stored account, String share) {
    return tree(account, share, null).snapshot().usedBytes();
  }

  static void requireRoom(Stored account, String share, long bytes) {
    long quota = (long) get(account, share).quotaGib() << 30;
    require(account.trees.get(share).usedBytes() + bytes <= quota, 413, "ShareSizeLimitReached");
  }

  static boolean isTime(String text) {
    return text.matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{7}Z");
  }
}
