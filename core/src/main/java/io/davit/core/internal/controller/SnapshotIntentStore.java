package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredSnapshotIntent;
import io.davit.core.internal.node.CopyHolds;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;

/** The unfinished snapshots. */
final class SnapshotIntentStore extends IntentStore<StoredSnapshotIntent, SnapshotIntent> {
  SnapshotIntentStore(
      IntentConfigMaps configMaps,
      CopyHolds holds,
      Duration doubt,
      BiConsumer<String, IntentEntry> ended) {
    super(configMaps, holds, doubt, ended);
  }

  @Override
  List<ObjectNode> list() {
    return StoredSnapshotIntent.configMaps(configMaps.api(), configMaps.namespace());
  }

  @Override
  StoredSnapshotIntent parse(JsonNode configMap) {
    return StoredSnapshotIntent.read(configMap);
  }

  @Override
  boolean mayHaveSource(JsonNode configMap) {
    return true;
  }

  @Override
  SnapshotIntent opened(
      ReconcileContext context,
      IntentEntry entry,
      StoredSnapshotIntent stored,
      JsonNode configMap) {
    return new SnapshotIntent(context, entry, stored, Meta.version(configMap));
  }

  @Override
  List<String> holdKeys(String name) {
    return List.of(CopyHolds.snapshotKey(name));
  }

  @Override
  IntentEntry entryFor(StoredSnapshotIntent intent) {
    Volume source = intent.source();
    return new IntentEntry(
        "driver/" + source.driver(), source.handle(), "snapshot " + intent.snapshotKey());
  }
}
