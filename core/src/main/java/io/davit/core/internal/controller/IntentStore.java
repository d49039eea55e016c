package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.IntentData;
import io.davit.core.internal.cluster.IntentFormat;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.nodecalls.AgentNodes;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The intents of one kind, by their names on the back end. Only the leader writes their ConfigMaps,
 * so memory knows which may exist; what they hold is read afresh for every try but the first.
 *
 * @param <S> what is stored
 * @param <I> an intent while a reconciler is working on it
 */
abstract class IntentStore<S extends IntentData<S>, I> {
  private static final Logger LOG = LoggerFactory.getLogger(IntentStore.class);

  final IntentConfigMaps configMaps;
  private final CopyHolds holds;
  private final Duration doubt;
  private final BiConsumer<String, IntentEntry> ended;
  private final Map<String, IntentEntry> entries = new ConcurrentHashMap<>();

  /** Makes an empty store, which tells {@code ended} of each entry that goes, by name. */
  IntentStore(
      IntentConfigMaps configMaps,
      CopyHolds holds,
      Duration doubt,
      BiConsumer<String, IntentEntry> ended) {
    this.configMaps = configMaps;
    this.holds = holds;
    this.doubt = doubt;
    this.ended = ended;
  }

  abstract List<ObjectNode> list();

  abstract S parse(JsonNode configMap);

  /** Returns whether an intent that cannot be parsed may be for a copy. */
  abstract boolean mayHaveSource(JsonNode configMap);

  abstract IntentEntry entryFor(S stored);

  abstract I opened(ReconcileContext context, IntentEntry entry, S stored, JsonNode configMap);

  /** Returns the keys under which a copy of this name may hold its source. */
  abstract List<String> holdKeys(String name);

  /** Reserves again what an earlier leader's intent had reserved. */
  void inherited(S stored) {}

  /** Frees what an intent had reserved. */
  void forgotten(String name) {}

  /** Takes in the intents that an earlier leader has left, perhaps in the middle of a call. */
  final void load() {
    for (ObjectNode configMap : list()) {
      entries.computeIfAbsent(IntentFormat.nameIn(configMap), name -> inherit(configMap));
    }
  }

  final Map<String, IntentEntry> entries() {
    return Collections.unmodifiableMap(entries);
  }

  final I create(ReconcileContext context, S stored) {
    // Noted first, since a write that fails may have happened.
    IntentEntry entry = entryFor(stored);
    entries.put(stored.name(), entry);
    ObjectNode configMap = configMaps.create(stored.toConfigMap(configMaps.namespace()));
    entry.uid = Meta.uid(configMap);
    return opened(context, entry, stored, configMap);
  }

  /** Reads an intent, and forgets it if there is none after all. */
  final Optional<I> open(ReconcileContext context, String name) {
    IntentEntry entry = entries.get(name);
    if (entry == null) {
      return Optional.empty();
    }
    ObjectNode configMap = configMaps.find(IntentFormat.configMapName(name)).orElse(null);
    if (configMap == null) {
      releaseOnNode(context, name);
      forget(name);
      return Optional.empty();
    }
    S stored = parse(configMap);
    configMaps.requireOwn(configMap);
    if (!entry.usable) {
      IntentEntry mended = inherit(configMap);
      entries.put(name, mended);
      ended.accept(name, entry);
      entry = mended;
    }
    entry.uid = Meta.uid(configMap);
    return Optional.of(opened(context, entry, stored, configMap));
  }

  /** Replaces an intent unless it has changed since this version, and returns the new version. */
  final String update(S stored, String version) {
    return configMaps.update(stored.toConfigMap(configMaps.namespace()), version);
  }

  final void remove(String name) {
    configMaps.delete(IntentFormat.configMapName(name));
    forget(name);
  }

  final boolean holdsItsSource(String name) {
    return keysOfCopy(name).stream().anyMatch(holds::has);
  }

  final void releaseSource(String name) {
    keysOfCopy(name).forEach(holds::release);
  }

  /** A copy that an agent runs holds its source in that node's home. */
  final void releaseOnNode(ReconcileContext context, String name) {
    List<String> keys = keysOfCopy(name);
    Optional<IntentEntry.Agent> agent =
        Optional.ofNullable(entries.get(name)).flatMap(entry -> entry.agent);
    if (keys.isEmpty() || agent.isEmpty()) {
      return;
    }
    try {
      context
          .agents()
          .orElseThrow()
          .releaseSource(agent.get().node(), agent.get().plugin(), name, keys);
    } catch (AgentNodes.WrittenOff e) {
      LOG.debug("the source of {} stays held: {}", name, e.getMessage());
    }
  }

  private List<String> keysOfCopy(String name) {
    IntentEntry entry = entries.get(name);
    return entry != null && entry.mayHaveSource() ? holdKeys(name) : List.of();
  }

  private IntentEntry inherit(ObjectNode configMap) {
    String place = "the ConfigMap " + Meta.key(configMap);
    IntentEntry entry = IntentEntry.unreadable(place, mayHaveSource(configMap));
    try {
      S stored = parse(configMap);
      entry = IntentEntry.foreign(place, entryFor(stored).sourceHandle);
      configMaps.requireOwn(configMap);
      entry = entryFor(stored);
      inherited(stored);
    } catch (StorageException e) {
      LOG.error("an intent is left alone: {}", e.getMessage());
    }
    entry.uid = Meta.uid(configMap);
    entry.began = Meta.created(configMap).orElse(entry.began);
    entry.doubt(doubt);
    return entry;
  }

  private void forget(String name) {
    // An intent that was deleted by hand has not let go of its source.
    releaseSource(name);
    forgotten(name);
    Optional.ofNullable(entries.remove(name)).ifPresent(entry -> ended.accept(name, entry));
  }
}
