package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.local.LocalPlugin;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeSpecs;
import io.davit.core.internal.volumes.InlineKeys;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Remembers where classes and volumes pointed, so that an audit still looks there after they have
 * gone. A place is a provisioner with its parameters. Inline keys do not tell places apart, so a
 * rotated key replaces the old one.
 */
public final class PlaceTable {

  private final Database database;
  private final Function<ObjectRef, Optional<SecretData>> secrets;

  PlaceTable(Database database, Function<ObjectRef, Optional<SecretData>> secrets) {
    this.database = database;
    this.secrets = secrets;
  }

  public List<Place> all() {
    return database.query(
        row ->
            new Place(
                VolumeSpecs.read(Json.parse(row.getString(1))).toBuilder()
                    .parameters(Json.textMap(Json.parse(row.getString(2))))
                    .build(),
                row.getBoolean(3)),
        "SELECT request, hidden, holds_data FROM places ORDER BY name");
  }

  /** Forgets a place with its keys, and returns whether there was one of this name. */
  public boolean forget(String name) {
    boolean found =
        database.first(row -> true, "SELECT 1 FROM places WHERE name = ?", name).isPresent();
    if (found) {
      database.update("DELETE FROM places WHERE name = ?", name);
    }
    return found;
  }

  /** Remembers a class that is being deleted or replaced. */
  void rememberClass(ClassObject old, Set<String> keyNames) {
    if (old.provisions()) {
      Map<String, String> keys = new HashMap<>(old.parameters());
      keys.keySet().retainAll(keyNames);
      remember(old.specBuilder(old.name()).build(), keyNames, keys, false);
    }
  }

  /**
   * Remembers where a volume, finished or not, was asked for.
   *
   * @param holdsData whether its data stays, in which case its keys are copied to find it with
   */
  void rememberVolume(VolumeSpec request, boolean holdsData) {
    Map<String, String> references = references(request);
    Map<String, String> keys = new HashMap<>();
    if (holdsData) {
      references.forEach((name, ref) -> key(name, ref).ifPresent(key -> keys.put(name, key)));
    }
    remember(request, references.keySet(), keys, holdsData);
  }

  /** Returns whether a class points where a stored request does. */
  static boolean covers(ClassObject live, VolumeSpec request) {
    Set<String> keyNames = references(request).keySet();
    return live.provisioner().equals(request.provisioner())
        && without(live.parameters(), keyNames).equals(without(request.parameters(), keyNames));
  }

  private void remember(
      VolumeSpec request, Set<String> keyNames, Map<String, String> keys, boolean holdsData) {
    if (request.provisioner().matches(LocalPlugin.ID + "(\\.davit\\.io)?")
        && !LocalPlugin.namesPath(request.parameters())) {
      return; // An audit always looks in the home.
    }
    Map<String, String> open = without(request.parameters(), keyNames);
    // Drop the PV and PVC names that a CSI client adds, or each volume would be a separate place.
    open.keySet().removeIf(name -> name.matches("csi\\.storage\\.k8s\\.io/pvc?/.*"));
    String name =
        Names.safe(request.className().orElse(request.provisioner()), 60)
            + "-"
            + Names.digest(request.provisioner() + Json.write(Json.object(open)), 8);
    ObjectNode stored = VolumeSpecs.write(request).put("name", name);
    stored.withObjectProperty("parameters").remove(keys.keySet());
    database.update(
        "INSERT INTO places (name, request, hidden, holds_data) VALUES (?1, ?2, ?3, ?4) ON CONFLICT (name) DO UPDATE SET request = ?2, hidden = json_patch(hidden, ?3), holds_data = holds_data OR ?4",
        name,
        Json.write(stored),
        Json.write(Json.object(keys)),
        holdsData);
  }

  private Optional<String> key(String parameter, String secret) {
    Map<String, Secret> entries = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    secrets.apply(ObjectRef.parse(secret)).ifPresent(data -> entries.putAll(data.entries()));
    return Optional.ofNullable(entries.get(parameter)).map(Secret::reveal);
  }

  /** Returns, by parameter, the Secret that holds its inline key. */
  private static Map<String, String> references(VolumeSpec request) {
    Map<String, String> references = new HashMap<>(request.parameters());
    references.values().removeIf(value -> !value.startsWith(InlineKeys.REFERENCE));
    references.replaceAll((name, value) -> value.substring(InlineKeys.REFERENCE.length()));
    return references;
  }

  private static Map<String, String> without(Map<String, String> parameters, Set<String> names) {
    Map<String, String> rest = new TreeMap<>(parameters);
    rest.keySet().removeAll(names);
    return rest;
  }
}
