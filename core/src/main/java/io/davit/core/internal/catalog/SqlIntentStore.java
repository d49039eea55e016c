package io.davit.core.internal.catalog;

import io.davit.api.GroupIdRange;
import io.davit.api.ObjectRef;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.catalog.Database.Row;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeSpecs;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Provisioning that has begun. A row is written before the back end hears of the volume. */
final class SqlIntentStore {
  private static final Row<VolumeSpec> REQUEST =
      row -> VolumeSpecs.read(Json.parse(row.getString(1)));

  private final Database database;
  private final GroupIdTable groupIds;

  SqlIntentStore(Database database, GroupIdTable groupIds) {
    this.database = database;
    this.groupIds = groupIds;
  }

  Optional<VolumeSpec> find(String name) {
    return database.first(REQUEST, "SELECT request FROM intents WHERE name = ?", name);
  }

  List<VolumeSpec> all() {
    return database.query(REQUEST, "SELECT request FROM intents ORDER BY name");
  }

  List<VolumeSpec> of(ObjectRef claim) {
    return database.query(REQUEST, "SELECT request FROM intents WHERE claim = ?", claim.toString());
  }

  /** Returns the requests that have this value at a JSON path. */
  List<VolumeSpec> with(String path, String value) {
    return database.query(
        REQUEST, "SELECT request FROM intents WHERE request ->> ? = ?", path, value);
  }

  /** Returns the stored request of this name, or stores this one with a group id from the range. */
  VolumeSpec begin(VolumeSpec request, Optional<GroupIdRange> range, Map<String, String> choices) {
    return database.transaction(
        () -> find(request.name()).orElseGet(() -> insert(request, range, choices)));
  }

  private VolumeSpec insert(
      VolumeSpec request, Optional<GroupIdRange> range, Map<String, String> choices) {
    VolumeSpec.Builder stored = request.toBuilder();
    String className = request.className().orElse("");
    range.ifPresent(ids -> stored.groupId(groupIds.reserve(className, request.name(), ids)));
    database.update(
        "INSERT INTO intents (name, claim, request, choices) VALUES (?, ?, ?, ?)",
        request.name(),
        request.claim().map(ObjectRef::toString).orElse(null),
        Json.write(VolumeSpecs.write(stored.build())),
        Json.write(Json.object(choices)));
    return stored.build();
  }

  Map<String, String> choices(String name) {
    return database
        .first(
            row -> Json.textMap(Json.parse(row.getString(1))),
            "SELECT choices FROM intents WHERE name = ?",
            name)
        .orElseGet(Map::of);
  }

  void remember(String name, String key, String value) {
    database.update(
        "UPDATE intents SET choices = json_patch(choices, json_object(?, ?)) WHERE name = ?",
        key,
        value,
        name);
  }

  /** Returns the intents in which this choice is "true". */
  List<String> namesWith(String key) {
    return database.query(
        row -> row.getString(1),
        "SELECT i.name FROM intents i, json_each(i.choices) c WHERE c.key = ? AND c.value = 'true'",
        key);
  }

  /** Ends an intent whose volume exists, and so keeps its group id. */
  void finish(String name) {
    database.update("DELETE FROM intents WHERE name = ?", name);
  }

  /** Ends an intent that has left nothing behind. */
  void drop(String name) {
    database.transaction(
        () -> {
          finish(name);
          groupIds.release(name);
          return true;
        });
  }
}
