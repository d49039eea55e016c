package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.lifecycle.SnapshotRecord;
import io.davit.core.internal.node.CopyHolds;
import java.util.List;
import java.util.Optional;

/** What the runtime alone knows about a snapshot. Its caller answers for the rest. */
final class HomeSnapshotRecord implements SnapshotRecord {
  private final HostServices host;
  private final Snapshot snapshot;

  /** Empty if another store keeps the snapshot, or a newer one has taken its name. */
  private final Optional<SnapshotFile> file;

  private boolean wasWhole;

  HomeSnapshotRecord(HostServices host, Snapshot snapshot) {
    this.host = host;
    this.snapshot = snapshot;
    file =
        Optional.of(new SnapshotFile(host, snapshot.name()))
            .filter(this::records)
            .or(() -> SnapshotFile.all(host).stream().filter(this::records).findFirst());
  }

  @Override
  public Snapshot snapshot() {
    return snapshot;
  }

  @Override
  public List<String> twins() {
    return List.of();
  }

  @Override
  public List<String> copies() {
    return new CopyHolds(host.home()).on(CopyHolds.Against.DELETING, Copies.idOf(snapshot));
  }

  @Override
  public void markDeleting(Runnable check) {
    check.run();
    wasWhole = !isDeleting();
    try {
      file.ifPresent(record -> record.noteDeleting(true));
    } catch (StorageException e) {
      // A delete must still be able to relieve a full disk.
      if (e.kind() != ErrorKind.NO_ROOM) {
        throw e;
      }
    }
  }

  @Override
  public void unmarkDeleting() {
    file.filter(record -> wasWhole).ifPresent(record -> record.noteDeleting(false));
  }

  boolean isDeleting() {
    return file.filter(SnapshotFile::isDeleting).isPresent();
  }

  void remove() {
    file.ifPresent(SnapshotFile::remove);
  }

  private boolean records(SnapshotFile candidate) {
    return candidate
        .recorded()
        .filter(known -> known.handle().equals(snapshot.handle()))
        .isPresent();
  }
}
