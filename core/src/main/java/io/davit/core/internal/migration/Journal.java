package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.Json;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The saved volumes: a ConfigMap each. They are read from Davit's own namespace only, because an
 * entry is enough to have a PersistentVolume created.
 */
final class Journal {
  private static final String LABEL = "davit.io/migration";
  private static final String FORMAT = "v1";
  private static final String ORIGINAL = "original.json";
  private static final String MIGRATED = "migrated.json";
  private static final String OUTGOING = "outgoing.json";
  private static final String UID = "uid";

  private final MigrationApi api;
  private final String namespace;

  Journal(MigrationApi api, String namespace) {
    this.api = api;
    this.namespace = namespace;
  }

  String namespace() {
    return namespace;
  }

  /** Returns where a volume's entry is, for messages. */
  String place(String volumeName) {
    return "ConfigMap " + Meta.key(namespace, entryName(volumeName));
  }

  /** Creates the namespace if Davit has not been installed yet. */
  void open() {
    try {
      if (api.find(ApiResource.NAMESPACE, "", namespace).isEmpty()) {
        api.create(ApiResource.NAMESPACE, ApiResource.NAMESPACE.object("", namespace));
      }
    } catch (StorageException e) {
      // Without rights to namespaces it may well exist; if not, saving will say so.
      if (e.kind() != ErrorKind.DENIED && e.kind() != ErrorKind.ALREADY_EXISTS) {
        throw e;
      }
    }
  }

  Map<String, SavedVolume> entries() {
    Map<String, SavedVolume> entries = new TreeMap<>();
    for (ObjectNode configMap : api.list(ApiResource.CONFIG_MAP, namespace, LABEL)) {
      SavedVolume saved = read(configMap);
      // A copy under another name is someone's backup.
      if (Meta.name(configMap).equals(entryName(saved.name()))) {
        entries.put(saved.name(), saved);
      }
    }
    return entries;
  }

  Optional<SavedVolume> find(String volumeName) {
    return api.find(ApiResource.CONFIG_MAP, namespace, entryName(volumeName)).map(Journal::read);
  }

  /** Stores an entry, unless it has changed since it was read. */
  SavedVolume put(SavedVolume saved) {
    ObjectNode configMap = write(saved);
    return read(
        saved.version().isEmpty()
            ? api.create(ApiResource.CONFIG_MAP, configMap)
            : api.update(ApiResource.CONFIG_MAP, configMap));
  }

  /** Removes an entry, unless it has changed since it was read. */
  void remove(SavedVolume saved) {
    api.delete(ApiResource.CONFIG_MAP, write(saved));
  }

  static String entryName(String volumeName) {
    return "davit-migration-" + Names.safe(volumeName, 200);
  }

  private ObjectNode write(SavedVolume saved) {
    ObjectNode configMap = ApiResource.CONFIG_MAP.object(namespace, entryName(saved.name()));
    configMap.withObject("/metadata/labels").put(LABEL, FORMAT);
    if (!saved.version().isEmpty()) {
      configMap.withObjectProperty("metadata").put("resourceVersion", saved.version());
    }
    ObjectNode data = configMap.putObject("data").put(UID, saved.uid());
    data.put(ORIGINAL, text(saved.original())).put(MIGRATED, text(saved.migrated()));
    saved.outgoing().ifPresent(volume -> data.put(OUTGOING, text(volume)));
    return configMap;
  }

  private static String text(ObjectNode volume) {
    ObjectNode copy = volume.deepCopy();
    copy.withObjectProperty("metadata").remove("managedFields");
    return Json.write(copy);
  }

  private static SavedVolume read(ObjectNode configMap) {
    String place = "ConfigMap " + Meta.key(configMap);
    if (!Meta.label(configMap, LABEL).equals(Optional.of(FORMAT))) {
      throw ErrorKind.UNSUPPORTED.error(
          "%s is not a saved volume that this version can read", place);
    }
    JsonNode data = configMap.path("data");
    try {
      return new SavedVolume(
          Json.parse(data.path(ORIGINAL).asText()),
          Json.parse(data.path(MIGRATED).asText()),
          data.path(UID).asText(),
          Json.text(data.path(OUTGOING)).map(Json::parse),
          Meta.version(configMap));
    } catch (StorageException e) {
      throw e.in(place);
    }
  }
}
