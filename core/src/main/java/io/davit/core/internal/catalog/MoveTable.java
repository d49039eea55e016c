package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.internal.moving.OpenMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MovePhase;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * The journal of moves. Only the process that holds a move's {@link MoveLock} changes its phase.
 */
final class MoveTable {
  private static final String COLUMNS =
      "claim, claim_uid, phase, swapped, old_volume, new_volume, from_class, to_class, size, started_at";

  private final Catalog catalog;

  MoveTable(Catalog catalog) {
    this.catalog = catalog;
  }

  List<StoredMove> all() {
    return where("true ORDER BY substr(claim, 1, instr(claim, '/') - 1), claim");
  }

  /** Returns the move under a claim's name, which may be that of an earlier claim. */
  Optional<StoredMove> find(ObjectRef claim) {
    return where("claim = ?", claim.toString()).stream().findFirst();
  }

  Optional<StoredMove> of(ClaimObject claim) {
    return find(claim.ref()).filter(move -> move.claimUid().equals(claim.uid()));
  }

  /** Returns the move that keeps a volume beside the one that its claim has. */
  Optional<StoredMove> keeping(String volume) {
    return where("iif(swapped, old_volume, new_volume) = ?", volume).stream()
        .filter(move -> !move.isEnding())
        .findFirst();
  }

  /** Returns a move's claim, unless its deletion has begun. */
  Optional<ClaimObject> claimOf(StoredMove move) {
    return catalog
        .claim(move.claim())
        .filter(claim -> claim.uid().equals(move.claimUid()) && !claim.isBeingDeleted());
  }

  OpenMove view(StoredMove move) {
    return new OpenMove(
        move.claim(),
        move.phase(),
        move.fromClass(),
        move.toClass(),
        move.oldVolume(),
        catalog.volume(move.newVolume()).map(VolumeObject::name),
        move.startedAt(),
        claimOf(move).isEmpty(),
        /* inCluster= */ false,
        Optional.empty(),
        Optional.empty(),
        Optional.empty());
  }

  /** Refuses to drop a volume that a move keeps. */
  void refuseIfKept(String volume) {
    Optional<StoredMove> move = keeping(volume);
    if (move.isPresent()) {
      throw ErrorKind.IN_USE.error(
          "%s is needed by a move: %s", Key.volume(volume), view(move.get()).describe());
    }
  }

  /** Refuses a change to a claim that its new volume would miss. */
  void refuseBeforeSwap(ClaimObject claim) {
    Optional<StoredMove> move = of(claim).filter(StoredMove::isBeforeSwap);
    if (move.isPresent()) {
      throw ErrorKind.BUSY.error("%s", view(move.get()).describe());
    }
  }

  void begin(StoredMove move) {
    catalog.database.update(
        "INSERT INTO moves (" + COLUMNS + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        move.claim().toString(),
        move.claimUid(),
        move.phase().name(),
        move.swapped(),
        move.oldVolume(),
        move.newVolume(),
        move.fromClass().orElse(null),
        move.toClass(),
        move.sizeBytes(),
        move.startedAt().toString());
  }

  /** Stores how far a move has come, and returns it. */
  StoredMove advance(StoredMove move) {
    catalog.database.update(
        "UPDATE moves SET phase = ?, swapped = ? WHERE claim = ?",
        move.phase().name(),
        move.swapped(),
        move.claim().toString());
    return move;
  }

  /** Follows a restore, which replaces the volume that a claim has moved to. */
  void replaceNewVolume(String before, String after) {
    catalog.database.update("UPDATE moves SET new_volume = ? WHERE new_volume = ?", after, before);
  }

  void remove(StoredMove move) {
    catalog.database.update("DELETE FROM moves WHERE claim = ?", move.claim().toString());
  }

  private List<StoredMove> where(String condition, Object... values) {
    return catalog.database.query(
        MoveTable::read, "SELECT " + COLUMNS + " FROM moves WHERE " + condition, values);
  }

  private static StoredMove read(ResultSet row) throws SQLException {
    return new StoredMove(
        ObjectRef.parse(row.getString(1)),
        row.getString(2),
        MovePhase.valueOf(row.getString(3)),
        row.getBoolean(4),
        row.getString(5),
        row.getString(6),
        Optional.ofNullable(row.getString(7)),
        row.getString(8),
        row.getLong(9),
        Instant.parse(row.getString(10)));
  }
}
