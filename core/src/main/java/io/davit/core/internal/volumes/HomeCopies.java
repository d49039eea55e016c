package io.davit.core.internal.volumes;

import io.davit.api.Snapshot;
import io.davit.core.ProvisionedVolume;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.node.CopyHolds;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The snapshots and copies that were asked for directly, as an audit or a diagnosis sees them. */
public record HomeCopies(HostServices host) {
  /**
   * A snapshot at any stage.
   *
   * @param key its name on the back end
   * @param taken empty while it is unfinished
   */
  public record DirectSnapshot(
      String name, String key, Optional<Snapshot> taken, boolean deleting) {}

  /**
   * An unfinished restore or clone.
   *
   * @param source as {@link Copies#idOf} gives it
   */
  public record DirectCopy(String pluginId, String name, String source) {}

  /** Returns the keys of the holds that unfinished snapshots and copies may have placed. */
  public List<String> holdKeys() {
    return Stream.concat(
            snapshots().stream()
                .filter(snapshot -> snapshot.taken().isEmpty())
                .map(snapshot -> CopyHolds.snapshotKey(snapshot.key())),
            unfinishedCopies().stream()
                .map(copy -> CopyHolds.volumeKey(copy.pluginId(), copy.name())))
        .toList();
  }

  public List<DirectSnapshot> snapshots() {
    List<DirectSnapshot> all = new ArrayList<>();
    for (SnapshotFile file : SnapshotFile.all(host)) {
      // In this order, one that is deleted meanwhile never looks unfinished.
      Optional<Snapshot> taken = file.recorded();
      boolean deleting = file.isDeleting();
      file.begun()
          .ifPresent(
              begun -> all.add(new DirectSnapshot(file.name(), begun.key(), taken, deleting)));
    }
    return all;
  }

  public List<DirectCopy> unfinishedCopies() {
    List<DirectCopy> all = new ArrayList<>();
    for (String pluginId : FileIntent.pluginIds(host)) {
      for (FileIntent intent : FileIntent.all(host, pluginId)) {
        intent
            .describe()
            .filter(volume -> volume.state() == ProvisionedVolume.State.UNFINISHED)
            .flatMap(
                volume ->
                    Optional.ofNullable(intent.choices().get(Copies.SOURCE))
                        .map(source -> new DirectCopy(pluginId, volume.name(), source)))
            .ifPresent(all::add);
      }
    }
    return all;
  }
}
