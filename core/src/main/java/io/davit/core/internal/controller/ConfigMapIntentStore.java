package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.GroupIdRange;
import io.davit.api.StorageException;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.GroupIds;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The unfinished volumes. Only the leader writes their ConfigMaps, so memory knows which may exist;
 * what they hold is read afresh for every try but the first. Each holds its group id until it goes.
 */
final class ConfigMapIntentStore {
  private static final Logger LOG = LoggerFactory.getLogger(ConfigMapIntentStore.class);

  private final ClusterApi api;
  private final String namespace;
  private final String installationId;
  private final GroupIds groupIds;
  private final Duration doubt;
  private final Consumer<String> ended;
  private final Map<String, Entry> entries = new ConcurrentHashMap<>();

  /** What is kept in memory of one intent. */
  static final class Entry {
    final String backEnd;
    volatile String uid = "";
    private volatile long inDoubtUntil = System.nanoTime();

    Entry(String backEnd) {
      this.backEnd = backEnd;
    }

    void doubt(Duration time) {
      inDoubtUntil = System.nanoTime() + time.toNanos();
    }

    Duration inDoubtFor() {
      return Duration.ofNanos(Math.max(0, inDoubtUntil - System.nanoTime()));
    }
  }

  /** Makes an empty store, which gives {@code ended} the volume's name of each intent that goes. */
  ConfigMapIntentStore(
      ClusterApi api,
      ControllerSettings settings,
      String installationId,
      GroupIds groupIds,
      Consumer<String> ended) {
    this.api = api;
    this.installationId = installationId;
    this.groupIds = groupIds;
    this.ended = ended;
    namespace = settings.namespace();
    doubt = settings.timing().doubt();
  }

  /** Takes in the intents that an earlier leader has left, perhaps in the middle of a call. */
  void load() {
    for (ObjectNode configMap : StoredIntent.configMaps(api, namespace)) {
      entries.computeIfAbsent(StoredIntent.volumeName(configMap), name -> inherit(name, configMap));
    }
  }

  private Entry inherit(String name, ObjectNode configMap) {
    Entry entry = new Entry("");
    try {
      VolumeSpec spec = read(configMap).spec();
      entry = new Entry(spec.className().orElse(""));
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
    Entry entry = entries.get(volume.name());
    return entry != null && !entry.uid.isEmpty() && entry.uid.equals(volume.intentUid());
  }

  int size() {
    return entries.size();
  }

  /** Gives each one's volume name and back end. */
  void forEach(BiConsumer<String, String> action) {
    entries.forEach((name, entry) -> action.accept(name, entry.backEnd));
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
    Entry entry = new Entry(className);
    entries.put(request.name(), entry);
    return new ClaimIntent(
        context, entry, stored, api.create(ApiResource.CONFIG_MAP, write(stored)));
  }

  /** Reads an intent, and forgets it if there is none after all. */
  Optional<ClaimIntent> open(ReconcileContext context, String volumeName) {
    Entry entry = entries.get(volumeName);
    if (entry == null) {
      return Optional.empty();
    }
    Optional<ObjectNode> found =
        api.find(ApiResource.CONFIG_MAP, namespace, StoredIntent.configMapName(volumeName));
    if (found.isEmpty()) {
      forget(volumeName);
    }
    return found.map(configMap -> new ClaimIntent(context, entry, read(configMap), configMap));
  }

  /** Replaces an intent, unless its ConfigMap has changed since this version. */
  ObjectNode update(StoredIntent intent, String version) {
    ObjectNode configMap = write(intent);
    configMap.withObjectProperty("metadata").put("resourceVersion", version);
    return api.update(ApiResource.CONFIG_MAP, configMap);
  }

  void remove(String volumeName) {
    api.delete(ApiResource.CONFIG_MAP, namespace, StoredIntent.configMapName(volumeName));
    forget(volumeName);
  }

  private ObjectNode write(StoredIntent intent) {
    ObjectNode configMap = intent.toConfigMap(namespace);
    configMap
        .withObjectProperty("metadata")
        .withObjectProperty("annotations")
        .put(WellKnownNames.OWNER, installationId);
    return configMap;
  }

  /**
   * Refuses another installation's intent. Restored from that cluster's backup, it may have been
   * finished there since, and abandoning it would delete live data.
   */
  private StoredIntent read(JsonNode configMap) {
    StoredIntent intent = StoredIntent.read(configMap);
    if (!Meta.annotation(configMap, WellKnownNames.OWNER).equals(installationId)) {
      throw ErrorKind.UNSUPPORTED.error(
          "ConfigMap %s is an intent of another installation; delete it", Meta.key(configMap));
    }
    return intent;
  }

  private void forget(String volumeName) {
    groupIds.release(holder(volumeName));
    entries.remove(volumeName);
    ended.accept(volumeName);
  }

  /**
   * Returns the name under which an intent holds its group id. It differs from the volume's name,
   * so that releasing the intent's hold leaves the finished volume's hold on the same id.
   */
  private static String holder(String volumeName) {
    return "intent/" + volumeName;
  }
}
