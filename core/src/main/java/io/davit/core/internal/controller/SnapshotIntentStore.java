package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredSnapshotIntent;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The unfinished snapshots, by their names on the back end. As with {@link ConfigMapIntentStore},
 * memory knows which may exist, and what they hold is read afresh for every try but the first.
 */
final class SnapshotIntentStore {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotIntentStore.class);

  private final IntentConfigMaps configMaps;
  private final Duration doubt;
  private final Consumer<IntentEntry> ended;
  private final Map<String, IntentEntry> entries = new ConcurrentHashMap<>();

  SnapshotIntentStore(IntentConfigMaps configMaps, Duration doubt, Consumer<IntentEntry> ended) {
    this.configMaps = configMaps;
    this.doubt = doubt;
    this.ended = ended;
  }

  /** Takes in the intents that an earlier leader has left, perhaps in the middle of a call. */
  void load() {
    for (ObjectNode configMap :
        StoredSnapshotIntent.configMaps(configMaps.api(), configMaps.namespace())) {
      entries.computeIfAbsent(StoredSnapshotIntent.nameIn(configMap), name -> inherit(configMap));
    }
  }

  private IntentEntry inherit(ObjectNode configMap) {
    IntentEntry entry = IntentEntry.unknown();
    try {
      entry = entryFor(read(configMap));
    } catch (StorageException e) {
      LOG.error("an intent is left alone: {}", e.getMessage());
    }
    entry.doubt(doubt);
    return entry;
  }

  Map<String, IntentEntry> entries() {
    return Collections.unmodifiableMap(entries);
  }

  SnapshotIntent create(ReconcileContext context, StoredSnapshotIntent stored) {
    // Noted first, since a write that fails may have happened.
    IntentEntry entry = entryFor(stored);
    entries.put(stored.name(), entry);
    ObjectNode configMap = configMaps.create(stored.toConfigMap(configMaps.namespace()));
    return new SnapshotIntent(context, entry, stored, Meta.version(configMap));
  }

  /** Reads an intent, and forgets it if there is none after all. */
  Optional<SnapshotIntent> open(ReconcileContext context, String name) {
    IntentEntry entry = entries.get(name);
    if (entry == null) {
      return Optional.empty();
    }
    Optional<ObjectNode> found = configMaps.find(StoredSnapshotIntent.configMapName(name));
    if (found.isEmpty()) {
      forget(name);
    }
    return found.map(
        configMap -> new SnapshotIntent(context, entry, read(configMap), Meta.version(configMap)));
  }

  /** Replaces an intent unless it has changed since this version, and returns the new version. */
  String update(StoredSnapshotIntent intent, String version) {
    return configMaps.update(intent.toConfigMap(configMaps.namespace()), version);
  }

  void remove(String name) {
    configMaps.delete(StoredSnapshotIntent.configMapName(name));
    forget(name);
  }

  private StoredSnapshotIntent read(ObjectNode configMap) {
    StoredSnapshotIntent intent = StoredSnapshotIntent.read(configMap);
    configMaps.requireOwn(configMap);
    return intent;
  }

  private void forget(String name) {
    Optional.ofNullable(entries.remove(name)).ifPresent(ended);
  }

  private static IntentEntry entryFor(StoredSnapshotIntent intent) {
    Volume source = intent.source();
    return new IntentEntry(
        "driver/" + source.driver(), source.handle(), "snapshot " + intent.snapshotKey());
  }
}
