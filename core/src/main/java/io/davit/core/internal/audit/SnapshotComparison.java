package io.davit.core.internal.audit;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.Snapshots;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.Finding.Verdict;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The half of an audit that is about snapshots. */
final class SnapshotComparison extends Comparison {
  private final Davit runtime;
  private final Snapshots snapshots;

  SnapshotComparison(AuditReach reach, Findings findings) {
    super(reach, findings, true);
    runtime = reach.runtime();
    snapshots = reach.volumes().snapshots();
  }

  /** Keeps the places whose snapshots can be listed, and reports a plugin that hides its own. */
  List<SearchPlace> listable(List<SearchPlace> places) {
    List<SearchPlace> listable = new ArrayList<>();
    for (SearchPlace place : places) {
      String plugin = findings.pluginId(place.request().provisioner());
      Collection<Capability> can =
          runtime
              .findPlugin(plugin)
              .<Collection<Capability>>map(PluginStatus::capabilities)
              .orElse(List.of());
      if (can.contains(Capability.LIST_SNAPSHOTS)) {
        listable.add(place);
      } else if (can.contains(Capability.SNAPSHOT)) {
        String why = "it takes snapshots but cannot list them, so a leaked one would not show";
        report(Verdict.UNCHECKED, plugin, "plugin " + plugin, "", why);
      }
    }
    return listable;
  }

  @Override
  Stream<Item> recorded(Inventory inventory) {
    Map<VolumeId, String> classes = new HashMap<>();
    if (!inventory.snapshots().finished().isEmpty()) {
      inventory.volumes().forEach(entry -> classes.put(findings.idOf(entry), entry.className()));
    }
    return inventory.snapshots().finished().stream()
        .map(
            entry -> {
              Optional<Volume> source = entry.record().map(Snapshot::source);
              return new Item(
                  entry.name(),
                  entry.handle(),
                  source
                      .map(Origin::of)
                      .orElse(new Origin(entry.driver(), entry.driver(), "", false)),
                  source.map(one -> classes.getOrDefault(idOf(one), one.handle())).orElse(""),
                  entry.leaving(),
                  entry.madeHere(),
                  () -> Optional.of(exists(entry)));
            });
  }

  @Override
  List<ListedVolume> listAt(VolumeSpec place) {
    return snapshots.listOnBackEnd(place);
  }

  /** Davit chooses a snapshot's name on its back end, so its unfinished work is known exactly. */
  @Override
  List<String> suspects(Held stray, Inventory inventory) {
    SnapshotInventory records = inventory.snapshots();
    return Stream.concat(
            Optional.ofNullable(records.unfinished().get(stray.listed().name()))
                .map(this::label)
                .stream(),
            records.unreadable().keySet().stream())
        .toList();
  }

  private boolean exists(SnapshotInventory.Taken entry) {
    Snapshot record =
        entry
            .record()
            .orElseThrow(
                () ->
                    ErrorKind.UNSUPPORTED.error(
                        "no list has it, and the controller has not recorded where to ask"));
    return snapshots.exists(record);
  }

  private VolumeId idOf(Volume volume) {
    return new VolumeId(findings.pluginId(volume.driver()), volume.handle());
  }
}
