package io.davit.core.internal.node;

import io.davit.api.Volume;
import io.davit.core.internal.calls.Overrides;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.HostServices;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Carries overrides into a node's record, since an unmount knows a volume only from there. */
public final class StagedOverrides {
  private StagedOverrides() {}

  /** Returns the targets that the volume has on this node. */
  public static List<Path> update(HostServices host, String pluginId, Volume volume) {
    NodeRecords records = new NodeRecords(host.home());
    return host.locks()
        .call(
            PluginCall.volumeLock(pluginId, volume.handle()),
            () -> {
              Optional<NodeRecord> found =
                  records
                      .find(pluginId, volume.handle())
                      .filter(record -> record.volume.name().equals(volume.name()));
              found.ifPresent(
                  record -> {
                    record.volume = Overrides.with(record.volume, Overrides.of(volume));
                    records.save(record);
                  });
              return found.map(NodeRecord::targets).orElse(List.of());
            });
  }
}
