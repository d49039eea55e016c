package io.davit.plugins.azurefile.model;

import io.davit.api.ErrorKind;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The shares of one account, through either of Azure's APIs. */
public interface Shares {
  record Quota(String share, int gib, boolean deleted) {}

  /** Azure's figure is approximate, and may lack recent writes. */
  record Statistics(Share share, Optional<Long> usedBytes) {}

  String account();

  /** Returns empty only if Azure says that the share or its account does not exist. */
  Optional<Share> find(String name);

  /** Returns every share, perhaps without its metadata. */
  List<Share> list();

  /** Returns the quota of every share, and of those that soft delete keeps. */
  List<Quota> quotas();

  /** Like {@link #find}, with the share's statistics. */
  Optional<Statistics> statistics(String name);

  /**
   * Creates a share that {@link #find} did not see. A name that is taken after all, or whose last
   * share is still being deleted, is {@link ErrorKind#ALREADY_EXISTS}; a full account is {@link
   * ErrorKind#NO_ROOM}.
   */
  void create(Share share, ShareTuning tuning);

  void setQuota(String name, int quotaGib);

  void setMetadata(String name, Map<String, String> metadata);

  /** Succeeds if the share is gone. */
  void delete(String name, boolean withSnapshots);

  /** Returns the snapshots of one share or of all, with their metadata. */
  List<ShareSnapshot> snapshots(Optional<String> share);

  /** Returns empty only if Azure says that the snapshot, its share or its account is gone. */
  Optional<ShareSnapshot> findSnapshot(String share, SnapshotTime time);

  /** Takes a new snapshot at each call. One too many is {@link ErrorKind#NO_ROOM}. */
  SnapshotTime takeSnapshot(String share, Map<String, String> metadata);

  /** Succeeds if the snapshot is gone. */
  void deleteSnapshot(String share, SnapshotTime time);
}
