package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.GroupIdRange;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.objects.GroupIds;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The unfinished volumes. Only the leader writes their ConfigMaps, so memory knows which may exist;
 * what they hold is read afresh for every try but the first. Each holds its group id until it goes.
 */
final class ConfigMapIntentStore {
  private static final Logger LOG = LoggerFactory.getLogger(ConfigMapIntentStore.class);

  private final IntentConfigMaps configMaps;
  private final GroupIds groupIds;
  private final Duration doubt;
  private final BiConsumer<String, IntentEntry> ended;
  private final Map<String, IntentEntry> entries = new ConcurrentHashMap<>();

  /** Makes an empty store, which tells {@code ended} of each intent that goes, by volume name. */
  ConfigMapIntentStore(
      IntentConfigMaps configMaps,
      Duration doubt,
      GroupIds groupIds,
      BiConsumer<String, IntentEntry> ended) {
    this.configMaps = configMaps;
    this.doubt = doubt;
    this.groupIds = groupIds;
    this.ended = ended;
  }

  /** Takes in the intents that an earlier leader has left, perhaps in the middle of a call. */
  void load() {
    for (ObjectNode configMap : StoredIntent.configMaps(configMaps.api(), configMaps.namespace())) {
      entries.computeIfAbsent(StoredIntent.volumeName(configMap), name -> inherit(name, configMap));
    }
  }

  private IntentEntry inherit(String name, ObjectNode configMap) {
    IntentEntry entry = IntentEntry.unknown();
    try {
      VolumeSpec spec = read(configMap).spec();
      entry = entryFor(spec);
      spec.groupId().ifPresent(id -> groupIds.hold(spec.className().orElse(""), holder(name), id));
    } catch (StorageException e) {
      LOG.error("an intent is left alone: {}", e.getMessage());
    }
    entry.uid = Meta.uid(configMap);
    entry.doubt(doubt);
    return entry;
  }

  boolean has(String volumeName) {
    return entries.containsKey(volumeName);
  }

  boolean isFulfilledBy(ClusterState.VolumeState volume) {
    IntentEntry entry = entries.get(volume.name());
    return entry != null && !entry.uid.isEmpty() && entry.uid.equals(volume.intentUid());
  }

  int size() {
    return entries.size();
  }

  /** Returns them by their volumes' names. */
  Map<String, IntentEntry> entries() {
    return Collections.unmodifiableMap(entries);
  }

  /** Reserves a group id if the class has a range, and writes the intent. */
  ClaimIntent create(
      ReconcileContext context,
      VolumeSpec request,
      Optional<GroupIdRange> range,
      String classUid,
      ObjectNode volumeFields,
      Map<String, String> choices) {
    String className = request.className().orElse("");
    VolumeSpec.Builder spec = request.toBuilder();
    range.ifPresent(ids -> spec.groupId(groupIds.reserve(className, holder(request.name()), ids)));
    StoredIntent stored = new StoredIntent(spec.build(), classUid, volumeFields, choices, false);
    // Noted first, since a write that fails may have happened.
    IntentEntry entry = entryFor(request);
    entries.put(request.name(), entry);
    return new ClaimIntent(
        context, entry, stored, configMaps.create(stored.toConfigMap(configMaps.namespace())));
  }

  /** Reads an intent, and forgets it if there is none after all. */
  Optional<ClaimIntent> open(ReconcileContext context, String volumeName) {
    IntentEntry entry = entries.get(volumeName);
    if (entry == null) {
      return Optional.empty();
    }
    Optional<ObjectNode> found = configMaps.find(StoredIntent.configMapName(volumeName));
    if (found.isEmpty()) {
      forget(volumeName);
    }
    return found.map(configMap -> new ClaimIntent(context, entry, read(configMap), configMap));
  }

  /** Replaces an intent unless it has changed since this version, and returns the new version. */
  String update(StoredIntent intent, String version) {
    return configMaps.update(intent.toConfigMap(configMaps.namespace()), version);
  }

  void remove(String volumeName) {
    configMaps.delete(StoredIntent.configMapName(volumeName));
    forget(volumeName);
  }

  private StoredIntent read(JsonNode configMap) {
    StoredIntent intent = StoredIntent.read(configMap);
    configMaps.requireOwn(configMap);
    return intent;
  }

  private static IntentEntry entryFor(VolumeSpec spec) {
    Optional<String> source =
        spec.sourceSnapshot()
            .map(Snapshot::handle)
            .or(() -> spec.sourceVolume().map(Volume::handle));
    return new IntentEntry(
        spec.className().orElse(""),
        source.orElse(""),
        spec.claim().map(claim -> "claim " + claim).orElse("volume " + spec.name()));
  }

  private void forget(String volumeName) {
    groupIds.release(holder(volumeName));
    Optional.ofNullable(entries.remove(volumeName))
        .ifPresent(entry -> ended.accept(volumeName, entry));
  }

  /**
   * Returns the name under which an intent holds its group id. It differs from the volume's name,
   * so that releasing the intent's hold leaves the finished volume's hold on the same id.
   */
  private static String holder(String volumeName) {
    return "intent/" + volumeName;
  }
}
