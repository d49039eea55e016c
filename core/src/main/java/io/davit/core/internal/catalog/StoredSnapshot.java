package io.davit.core.internal.catalog;

import io.davit.api.ObjectRef;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import java.util.Optional;
import java.util.UUID;

/**
 * A snapshot that the catalog has begun.
 *
 * @param key its name on the back end
 * @param ref its VolumeSnapshot
 * @param plugin the driver name of the plugin that takes it
 * @param request what its source was provisioned from, which says where to look for it
 * @param retain whether its data outlives its VolumeSnapshot
 * @param taken empty while it is unfinished
 */
public record StoredSnapshot(
    String key,
    ObjectRef ref,
    Optional<String> csiName,
    String plugin,
    Volume source,
    Optional<VolumeSpec> request,
    boolean retain,
    Optional<Snapshot> taken) {
  /** Returns what the one who asked for it calls it. */
  public String name() {
    return csiName.orElse(ref.toString());
  }

  /** Returns the finished snapshot under that name. */
  public Optional<Snapshot> named() {
    return taken.map(snapshot -> snapshot.toBuilder().name(name()).build());
  }

  static String newKey() {
    return "snapshot-" + UUID.randomUUID();
  }
}
