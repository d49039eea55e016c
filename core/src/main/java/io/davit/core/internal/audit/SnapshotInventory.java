package io.davit.core.internal.audit;

import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.internal.DavitRuntime;
import io.davit.core.internal.volumes.HomeCopies.DirectSnapshot;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The snapshots that a home or a cluster records at one moment. Its reader fills it.
 *
 * @param unfinished what people call each, by its name on the back end
 * @param unreadable why some records are not known, by what they are, such as "snapshot nightly"
 */
record SnapshotInventory(
    List<Taken> finished, Map<String, String> unfinished, Map<String, String> unreadable) {
  SnapshotInventory() {
    this(new ArrayList<>(), new HashMap<>(), new TreeMap<>());
  }

  /**
   * A snapshot that something refers to.
   *
   * @param record empty if only its handle is known
   * @param leaving whether it may be being deleted
   * @param madeHere whether this very home took it
   */
  record Taken(
      String name,
      String driver,
      String handle,
      Optional<Snapshot> record,
      boolean leaving,
      boolean madeHere) {}

  /** Adds a snapshot that this home has taken. */
  void addOwn(String name, Snapshot taken, boolean leaving) {
    finished.add(
        new Taken(
            name, taken.source().driver(), taken.handle(), Optional.of(taken), leaving, true));
  }

  /** Adds the snapshots that applications have taken through the embedding API. */
  void addDirect(Davit runtime) {
    try {
      for (DirectSnapshot one : DavitRuntime.copiesOf(runtime).snapshots()) {
        one.taken()
            .ifPresentOrElse(
                taken -> addOwn(one.name(), taken, one.deleting()),
                () -> unfinished.put(one.key(), one.name()));
      }
    } catch (StorageException e) {
      unreadable.put("snapshots of this home", e.getMessage());
    }
  }
}
