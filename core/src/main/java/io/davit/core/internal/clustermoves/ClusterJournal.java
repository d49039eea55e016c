package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.moving.OpenMove;
import io.davit.core.internal.objects.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The open moves: a ConfigMap each, named from the claim. They are read from Davit's own namespace
 * only, because an entry is enough to have a PersistentVolume created or deleted.
 */
public final class ClusterJournal {
  /** The label of an entry. Its value is the format. */
  public static final String LABEL = "davit.io/move-journal";

  private static final String FORMAT = "v1";
  private static final String KEY = "move.json";

  private final MoveApi api;
  private final String namespace;

  /** Takes Davit's namespace. With {@code ""}, {@link #entries} reads all, for showing only. */
  public ClusterJournal(MoveApi api, String namespace) {
    this.api = api;
    this.namespace = namespace;
  }

  /** Returns the entries, by namespace and name of their claims. */
  public List<MoveEntry> entries() {
    List<MoveEntry> entries = new ArrayList<>();
    for (ObjectNode configMap : api.list(ApiResource.CONFIG_MAP, namespace, LABEL, "")) {
      readUnlessCopy(configMap).ifPresent(entries::add);
    }
    entries.sort(Comparator.comparing(MoveEntry::claim, ClusterMover.BY_NAME));
    return entries;
  }

  public Optional<MoveEntry> find(ObjectRef claim) {
    return api.find(ApiResource.CONFIG_MAP, namespace, entryName(claim)).map(ClusterJournal::read);
  }

  /** Returns a move as people see it, after a look at its claim. */
  public OpenMove info(MoveEntry entry) {
    return entry.info(claimOf(entry).filter(claim -> !Meta.isDeleting(claim)).isEmpty());
  }

  /** Returns a move's claim, and not a later one of its name. */
  Optional<ObjectNode> claimOf(MoveEntry entry) {
    return api.find(ApiResource.CLAIM, entry.claim().namespace(), entry.claim().name())
        .filter(claim -> Meta.uid(claim).equals(entry.claimUid()));
  }

  /** Stores an entry, unless it has changed since it was read. */
  MoveEntry put(MoveEntry entry) {
    return read(
        entry.version().isEmpty()
            ? api.create(ApiResource.CONFIG_MAP, write(entry))
            : api.update(ApiResource.CONFIG_MAP, write(entry)));
  }

  /** Removes an entry, unless it has changed since it was read. */
  void remove(MoveEntry entry) {
    api.delete(ApiResource.CONFIG_MAP, write(entry));
  }

  private static String entryName(ObjectRef claim) {
    return "davit-move-" + Names.safe(claim.toString(), 200);
  }

  private ObjectNode write(MoveEntry entry) {
    ObjectNode configMap = ApiResource.CONFIG_MAP.object(namespace, entryName(entry.claim()));
    configMap.withObject("/metadata/labels").put(LABEL, FORMAT);
    if (!entry.version().isEmpty()) {
      configMap.withObjectProperty("metadata").put("resourceVersion", entry.version());
    }
    configMap.putObject("data").put(KEY, Json.write(entry.json()));
    return configMap;
  }

  /** Leaves out an entry under another name than its claim's, which is someone's backup. */
  public static Optional<MoveEntry> readUnlessCopy(JsonNode configMap) {
    return Optional.of(read(configMap))
        .filter(entry -> Meta.name(configMap).equals(entryName(entry.claim())));
  }

  /** Reads a ConfigMap that has the {@link #LABEL}. */
  public static MoveEntry read(JsonNode configMap) {
    String place = "ConfigMap " + Meta.key(configMap);
    if (!Meta.label(configMap, LABEL).equals(Optional.of(FORMAT))) {
      throw ErrorKind.UNSUPPORTED.error("%s is not a move that this version can read", place);
    }
    try {
      MoveEntry entry =
          new MoveEntry(
              Json.parse(configMap.path("data").path(KEY).asText()),
              Meta.version(configMap),
              Meta.created(configMap).orElse(Instant.EPOCH));
      entry.info(false);
      return entry;
    } catch (StorageException | IllegalArgumentException e) {
      throw ErrorKind.INVALID.error("%s is damaged: %s", place, e.getMessage()).withCause(e);
    }
  }
}
