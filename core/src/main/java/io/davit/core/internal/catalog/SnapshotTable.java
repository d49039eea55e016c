package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.internal.calls.Overrides;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.objects.VolumeSpecs;
import io.davit.core.internal.support.SnapshotJson;
import io.davit.core.internal.support.VolumeJson;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The snapshots that were begun, finished or not. Each has a VolumeSnapshot among the objects. */
public final class SnapshotTable {
  /** Those of a row's VolumeSnapshot, whose overrides win over its source's. */
  private static final String ANNOTATIONS =
      """
      SELECT own.object -> '$.metadata.annotations' FROM objects AS own
      WHERE kind = 'VolumeSnapshot'
        AND namespace = substr(snapshots.object, 1, instr(snapshots.object, '/') - 1)
        AND name = substr(snapshots.object, instr(snapshots.object, '/') + 1)""";

  private final Database database;

  SnapshotTable(Database database) {
    this.database = database;
  }

  public List<StoredSnapshot> all() {
    return where("true ORDER BY object");
  }

  public Optional<StoredSnapshot> find(ObjectRef ref) {
    return where("object = ?", ref.toString()).stream().findFirst();
  }

  Optional<StoredSnapshot> byCsiName(String plugin, String name) {
    return where("plugin = ? AND csi_name = ?", plugin, name).stream().findFirst();
  }

  List<StoredSnapshot> byHandle(String plugin, String handle) {
    return where("plugin = ? AND handle = ?", plugin, handle);
  }

  List<StoredSnapshot> ofVolume(String name) {
    return where("source ->> 'name' = ? ORDER BY object", name);
  }

  List<StoredSnapshot> page(
      String plugin, Optional<String> sourceHandle, String afterHandle, int limit) {
    return where(
        "plugin = ?1 AND handle > ?2 AND (?3 IS NULL OR source ->> 'handle' = ?3) ORDER BY handle LIMIT ?4",
        plugin,
        afterHandle,
        sourceHandle.orElse(null),
        limit);
  }

  List<StoredSnapshot> unfinished() {
    return where("handle IS NULL ORDER BY object");
  }

  /** Returns whether some snapshot reaches its back end with this Secret. */
  boolean needs(ObjectRef secret) {
    return !where(
            "EXISTS (SELECT 1 FROM json_tree(source) WHERE atom = ?) LIMIT 1", secret.toString())
        .isEmpty();
  }

  void begin(StoredSnapshot row) {
    ObjectNode source = Json.object();
    VolumeJson.write(row.source(), source);
    database.update(
        "INSERT INTO snapshots (key, object, csi_name, plugin, source, request, retain, choices) VALUES (?, ?, ?, ?, ?, ?, ?, '{}')",
        row.key(),
        row.ref().toString(),
        row.csiName().orElse(null),
        row.plugin(),
        Json.write(source),
        row.request().map(VolumeSpecs::write).map(Json::write).orElse(null),
        row.retain());
  }

  Map<String, String> choices(String key) {
    return database
        .first(
            row -> Json.textMap(Json.parse(row.getString(1))),
            "SELECT choices FROM snapshots WHERE key = ?",
            key)
        .orElseGet(Map::of);
  }

  void remember(String key, String choice, String value) {
    database.update(
        "UPDATE snapshots SET choices = json_patch(choices, json_object(?, ?)) WHERE key = ?",
        choice,
        value,
        key);
  }

  void finish(String key, Snapshot taken) {
    database.update(
        "UPDATE snapshots SET handle = ?, snapshot = ?, choices = '{}' WHERE key = ?",
        taken.handle(),
        Json.write(SnapshotJson.write(taken)),
        key);
  }

  /** Gives a volume's snapshots its present overrides, so that they follow a server that moves. */
  void copyOverrides(VolumeObject volume) {
    for (StoredSnapshot row : ofVolume(volume.name())) {
      if (row.source().handle().equals(volume.handle())) {
        Map<String, String> overrides = Overrides.of(PersistentVolumes.readCsi(volume.json()));
        setSource(row.key(), Overrides.with(row.source(), overrides));
      }
    }
  }

  void setSource(String key, Volume source) {
    ObjectNode json = Json.object();
    VolumeJson.write(source, json);
    database.update("UPDATE snapshots SET source = ? WHERE key = ?", Json.write(json), key);
  }

  /** Gives a row to another VolumeSnapshot, whose deletion then deletes the data. */
  void move(String key, ObjectRef ref) {
    database.update(
        "UPDATE snapshots SET object = ?, csi_name = NULL, retain = 0 WHERE key = ?",
        ref.toString(),
        key);
  }

  void remove(String key) {
    database.update("DELETE FROM snapshots WHERE key = ?", key);
  }

  private List<StoredSnapshot> where(String condition, @Nullable Object... values) {
    return database.query(
        SnapshotTable::read,
        "SELECT key, object, csi_name, plugin, source, request, retain, snapshot, (%s) FROM snapshots WHERE %s"
            .formatted(ANNOTATIONS, condition),
        values);
  }

  private static StoredSnapshot read(ResultSet row) throws SQLException {
    Volume.Builder recorded = VolumeJson.read(Json.parse(row.getString(5))).toBuilder();
    Optional.ofNullable(row.getString(9))
        .map(annotations -> Overrides.in(Json.textMap(Json.parse(annotations))))
        .ifPresent(overrides -> overrides.forEach(recorded::annotation));
    Volume source = recorded.build();
    return new StoredSnapshot(
        row.getString(1),
        ObjectRef.parse(row.getString(2)),
        Optional.ofNullable(row.getString(3)),
        row.getString(4),
        source,
        Optional.ofNullable(row.getString(6)).map(Json::parse).map(VolumeSpecs::read),
        row.getBoolean(7),
        Optional.ofNullable(row.getString(8))
            .map(Json::parse)
            .map(SnapshotJson::read)
            .map(taken -> taken.toBuilder().source(source).build()));
  }
}
