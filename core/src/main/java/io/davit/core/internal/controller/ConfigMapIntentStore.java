package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.GroupIdRange;
import io.davit.api.StorageException;
import io.davit.core.Intent;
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
  private final Duration settle;
  private final Map<String, Note> notes = new ConcurrentHashMap<>();

  private static final class Note {
    final String backEnd;
    volatile String uid = "";
    volatile long settledAt = System.nanoTime();

    Note(String backEnd) {
      this.backEnd = backEnd;
    }
  }

  /** An intent that a reconciler is working on. */
  final class Open implements Intent {
    private final Note note;
    private StoredIntent stored;
    private ObjectNode configMap;

    private Open(Note note, StoredIntent stored, ObjectNode configMap) {
      this.note = note;
      this.stored = stored;
      this.configMap = configMap;
      note.uid = Meta.uid(configMap);
    }

    synchronized StoredIntent stored() {
      return stored;
    }

    VolumeSpec spec() {
      return stored().spec();
    }

    String uid() {
      return note.uid;
    }

    @Override
    public Map<String, String> choices() {
      return stored().choices();
    }

    @Override
    public synchronized void remember(String key, String value) {
      save(stored.withChoice(key, value));
    }

    synchronized void markAbandoned() {
      save(stored.asAbandoned());
    }

    /** Notes that a call was cut short, so that the back end may still be working on it. */
    void doubt() {
      note.settledAt = System.nanoTime() + settle.toNanos();
    }

    /** Returns how long that may yet go on; zero if it is over. */
    Duration unsettledFor() {
      return Duration.ofNanos(Math.max(0, note.settledAt - System.nanoTime()));
    }

    private void save(StoredIntent changed) {
      if (!changed.equals(stored)) {
        ObjectNode next = write(changed);
        next.withObjectProperty("metadata").put("resourceVersion", Meta.version(configMap));
        configMap = api.update(ApiResource.CONFIG_MAP, next);
        stored = changed;
      }
    }
  }

  ConfigMapIntentStore(
      ClusterApi api, String namespace, String installationId, GroupIds groupIds, Duration settle) {
    this.installationId = installationId;
    this.api = api;
    this.namespace = namespace;
    this.groupIds = groupIds;
    this.settle = settle;
  }

  /** Takes in the intents that an earlier leader has left, perhaps in the middle of a call. */
  void load() {
    for (ObjectNode configMap : StoredIntent.configMaps(api, namespace)) {
      notes.computeIfAbsent(StoredIntent.volumeName(configMap), name -> inherit(name, configMap));
    }
  }

  private Note inherit(String name, ObjectNode configMap) {
    Note note = new Note("");
    try {
      VolumeSpec spec = read(configMap).spec();
      note = new Note(spec.className().orElse(""));
      spec.groupId().ifPresent(id -> groupIds.hold(spec.className().orElse(""), holder(name), id));
    } catch (StorageException e) {
      LOG.error("an intent is left alone: {}", e.getMessage());
    }
    note.uid = Meta.uid(configMap);
    note.settledAt = System.nanoTime() + settle.toNanos();
    return note;
  }

  boolean has(String volumeName) {
    return notes.containsKey(volumeName);
  }

  boolean isFulfilledBy(ClusterState.VolumeState volume) {
    Note note = notes.get(volume.name());
    return note != null && !note.uid.isEmpty() && note.uid.equals(volume.intentUid());
  }

  int size() {
    return notes.size();
  }

  /** Gives each one's volume name and back end. */
  void forEach(BiConsumer<String, String> action) {
    notes.forEach((name, note) -> action.accept(name, note.backEnd));
  }

  /** Reserves a group id if the class has a range, and writes the intent. */
  Open create(
      VolumeSpec request, Optional<GroupIdRange> range, String classUid, ObjectNode volumeFields) {
    String className = request.className().orElse("");
    VolumeSpec.Builder spec = request.toBuilder();
    range.ifPresent(ids -> spec.groupId(groupIds.reserve(className, holder(request.name()), ids)));
    StoredIntent stored = new StoredIntent(spec.build(), classUid, volumeFields, Map.of(), false);
    // Noted first, since a write that fails may have happened.
    Note note = new Note(className);
    notes.put(request.name(), note);
    return new Open(note, stored, api.create(ApiResource.CONFIG_MAP, write(stored)));
  }

  /** Reads an intent, and forgets it if there is none after all. */
  Optional<Open> open(String volumeName) {
    Note note = notes.get(volumeName);
    if (note == null) {
      return Optional.empty();
    }
    Optional<ObjectNode> found =
        api.find(ApiResource.CONFIG_MAP, namespace, StoredIntent.configMapName(volumeName));
    if (found.isEmpty()) {
      forget(volumeName);
    }
    return found.map(configMap -> new Open(note, read(configMap), configMap));
  }

  void remove(String volumeName) {
    api.delete(ApiResource.CONFIG_MAP, namespace, StoredIntent.configMapName(volumeName));
    forget(volumeName);
  }

  private ObjectNode write(StoredIntent intent) {
    ObjectNode configMap = intent.toConfigMap(namespace);
    configMap.withObject("/metadata/annotations").put(WellKnownNames.OWNER, installationId);
    return configMap;
  }

  /** One restored from another cluster's backup may have been finished there, and hold data. */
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
    notes.remove(volumeName);
  }

  /** The volume's object holds the id under the plain name; the two overlap, and leave no gap. */
  private static String holder(String volumeName) {
    return "intent/" + volumeName;
  }
}
