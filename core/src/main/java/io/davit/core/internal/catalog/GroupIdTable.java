package io.davit.core.internal.catalog;

import io.davit.api.GroupIdRange;
import io.davit.core.internal.objects.GroupIds;
import java.util.Map;

/**
 * The group ids in use, per class. The last id of each unbroken run is marked and indexed, so the
 * lowest free one is found without walking those before it. Call it inside a transaction.
 */
final class GroupIdTable {
  private final Database database;

  GroupIdTable(Database database) {
    this.database = database;
  }

  int reserve(String className, String volume, GroupIdRange range) {
    long id = range.min();
    if (isTaken(className, id)) {
      id =
          1
              + database
                  .first(
                      row -> row.getLong(1),
                      "SELECT id FROM group_ids WHERE class = ? AND id >= ? AND ends_run ORDER BY id LIMIT 1",
                      className,
                      id)
                  .orElseThrow();
    }
    if (id > range.max()) {
      throw GroupIds.usedUp(className, range);
    }
    hold(className, volume, id);
    return (int) id;
  }

  void hold(String className, String volume, long id) {
    database.update(
        "INSERT INTO group_ids (volume, class, id, ends_run) VALUES (?, ?, ?, ?)",
        volume,
        className,
        id,
        !isTaken(className, id + 1));
    markRunEnd(className, id - 1);
  }

  void release(String volume) {
    database
        .first(
            row -> Map.entry(row.getString(1), row.getLong(2)),
            "DELETE FROM group_ids WHERE volume = ? RETURNING class, id",
            volume)
        .ifPresent(freed -> markRunEnd(freed.getKey(), freed.getValue() - 1));
  }

  private void markRunEnd(String className, long id) {
    database.update(
        "UPDATE group_ids SET ends_run = ? WHERE class = ? AND id = ?",
        !isTaken(className, id + 1),
        className,
        id);
  }

  private boolean isTaken(String className, long id) {
    return database
        .first(
            row -> true,
            "SELECT 1 FROM group_ids WHERE class = ? AND id = ? LIMIT 1",
            className,
            id)
        .isPresent();
  }
}
