package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Volumes;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.UnclaimedSnapshots;
import io.davit.core.internal.objects.Key;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A catalog's snapshots by name and handle, through one view of its runtime. */
record CatalogUnclaimedSnapshots(CatalogVolumes volumes, Volumes view)
    implements UnclaimedSnapshots {
  /** Where the VolumeSnapshots that stand for a CSI client's snapshots are. */
  private static final String NAMESPACE = "davit-csi";

  private static final Logger LOG = LoggerFactory.getLogger(CatalogUnclaimedSnapshots.class);
  private static final ClaimsListener TO_THE_LOG =
      new ClaimsListener() {
        @Override
        public void notice(String line) {
          LOG.warn(line);
        }
      };

  @Override
  public Snapshot take(Volume source, String name) {
    if (name.isEmpty()) {
      throw ErrorKind.INVALID.error("a snapshot needs a name");
    }
    return new SnapshotTaker(volumes, view, TO_THE_LOG).byName(source, name, NAMESPACE);
  }

  @Override
  public Optional<Snapshot> find(String plugin, String handle) {
    return byHandle(plugin, handle).flatMap(StoredSnapshot::named);
  }

  @Override
  public List<Snapshot> list(String plugin, String afterHandle, int limit) {
    return page(plugin, Optional.empty(), afterHandle, limit);
  }

  @Override
  public List<Snapshot> listOf(String plugin, String sourceHandle, String afterHandle, int limit) {
    return page(plugin, Optional.of(sourceHandle), afterHandle, limit);
  }

  private List<Snapshot> page(
      String plugin, Optional<String> sourceHandle, String afterHandle, int limit) {
    CatalogUnclaimedVolumes.checkLimit(limit);
    return table().page(driver(plugin), sourceHandle, afterHandle, limit).stream()
        .flatMap(row -> row.named().stream())
        .toList();
  }

  @Override
  public void delete(String plugin, String handle) {
    Optional<StoredSnapshot> row = byHandle(plugin, handle);
    if (row.isPresent() && row.get().csiName().isEmpty()) {
      throw ErrorKind.IN_USE.error(
          "%1$s was not taken through CSI; run: davit delete %1$s", Key.snapshot(row.get().ref()));
    }
    row.ifPresent(found -> reclaimer().delete(found.ref()));
    tidy();
  }

  @Override
  public void deleteByName(String plugin, String name) {
    String driver = driver(plugin);
    reclaimer()
        .withCsiName(
            driver,
            name,
            () -> table().byCsiName(driver, name).map(row -> reclaimer().delete(row.ref())));
    tidy();
  }

  /** Other objects are reached with their own Secrets, not with the one that this call brought. */
  private void tidy() {
    new CatalogReclaimer(volumes, TO_THE_LOG).afterSnapshotDelete();
  }

  private SnapshotReclaimer reclaimer() {
    return new SnapshotReclaimer(volumes, view, TO_THE_LOG);
  }

  private Optional<StoredSnapshot> byHandle(String plugin, String handle) {
    return table().byHandle(driver(plugin), handle).stream().findFirst();
  }

  private SnapshotTable table() {
    return volumes.catalog().snapshots();
  }

  private String driver(String plugin) {
    return volumes.runtime().plugin(plugin).info().driverName();
  }
}
