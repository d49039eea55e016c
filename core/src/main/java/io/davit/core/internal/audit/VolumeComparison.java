package io.davit.core.internal.audit;

import io.davit.api.ListedVolume;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The half of an audit that is about volumes. */
final class VolumeComparison extends Comparison {
  private final Volumes runtime;

  VolumeComparison(AuditReach reach, Findings findings) {
    super(reach, findings, false);
    runtime = reach.volumes();
  }

  @Override
  Stream<Item> recorded(Inventory inventory) {
    return inventory.volumes().stream()
        .map(
            entry ->
                new Item(
                    entry.name(),
                    entry.handle(),
                    entry.origin(),
                    entry.className(),
                    entry.leaving(),
                    entry.madeHere(),
                    () -> entry.volume().get().map(runtime::exists)));
  }

  @Override
  List<ListedVolume> listAt(VolumeSpec place) {
    return runtime.list(place);
  }

  /** A plugin chooses a volume's name on its back end, so any of its work may be the owner. */
  @Override
  List<String> suspects(Held stray, Inventory inventory) {
    List<String> suspects = new ArrayList<>(inventory.unreadable().keySet());
    for (Inventory.Work work : inventory.unfinished()) {
      if (work.provisioner().map(findings::pluginId).stream().allMatch(stray.plugin()::equals)) {
        suspects.add(work.name());
      }
    }
    return suspects;
  }
}
