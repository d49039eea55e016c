package io.davit.core.internal.audit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.internal.audit.SnapshotInventory.Taken;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.IntentFormat;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredSnapshotIntent;
import io.davit.core.internal.loading.OtherDrivers;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.SnapshotContentObject;
import java.util.Optional;

/**
 * Reads a cluster's snapshots: the controller's intents, and then the VolumeSnapshotContents.
 *
 * @param namespace the controller's; {@code ""} to look in all
 */
record ClusterSnapshots(ClusterApi api, Davit runtime, String namespace) {
  private static final ApiResource CONTENT = ApiResource.SNAPSHOT_CONTENT;

  SnapshotInventory read() {
    SnapshotInventory inventory = new SnapshotInventory();
    // An intent outlives a content that was removed by force.
    for (ObjectNode intent : StoredSnapshotIntent.configMaps(api, namespace)) {
      inventory.unfinished().put(IntentFormat.nameIn(intent), "in ConfigMap " + Meta.key(intent));
    }
    try {
      // RBAC would refuse the list even in a cluster that lacks the kind.
      if (api.has(CONTENT)) {
        api.list(CONTENT, "").forEach(json -> add(new SnapshotContentObject(json), inventory));
      }
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED) {
        throw e;
      }
      inventory
          .unreadable()
          .put(
              CONTENT + "s",
              "the audit needs the right to list " + CONTENT.plural() + "." + Kind.SNAPSHOT_GROUP);
    }
    return inventory;
  }

  private void add(SnapshotContentObject content, SnapshotInventory inventory) {
    Optional<String> handle = content.handle();
    Optional<Snapshot> record = content.snapshot();
    if (handle.isEmpty()) {
      inventory.unfinished().put(content.nameOnBackEnd(), content.snapshotKey());
    } else if (record.isPresent() || isOfOurDriver(content)) {
      boolean leaving = content.isDueToGo() && content.hasDeletePolicy();
      inventory
          .finished()
          .add(
              new Taken(
                  content.snapshotKey(), content.driver(), handle.get(), record, leaving, false));
    }
  }

  private boolean isOfOurDriver(SnapshotContentObject content) {
    return !OtherDrivers.includes(content.driver())
        && runtime.findPlugin(content.driver()).isPresent();
  }
}
