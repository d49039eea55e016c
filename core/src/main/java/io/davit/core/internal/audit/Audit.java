package io.davit.core.internal.audit;

import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.claims.AuditReport;
import io.davit.core.claims.Finding;
import io.davit.core.claims.Finding.Verdict;
import io.davit.core.internal.audit.Inventory.Entry;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Finds leaked and lost volumes and snapshots while others are being made and deleted, and changes
 * nothing. {@link Comparison} says how.
 */
public final class Audit {
  private record Result(
      int confirmed, int confirmedSnapshots, List<String> searched, List<Finding> findings)
      implements AuditReport {}

  private final AuditReach reach;
  private final Davit runtime;
  private final Findings findings;

  private Audit(AuditReach reach) {
    this.reach = reach;
    runtime = reach.runtime();
    findings = new Findings(runtime);
  }

  public static AuditReport run(Davit runtime, Supplier<Inventory> records) {
    return run(new AuditReach(runtime, Optional.empty(), Optional.empty()), records);
  }

  static AuditReport run(AuditReach reach, Supplier<Inventory> records) {
    return new Audit(reach).run(records);
  }

  private AuditReport run(Supplier<Inventory> records) {
    reportUnloadedPlugins();
    Comparison volumes = new VolumeComparison(reach, findings);
    SnapshotComparison snapshots = new SnapshotComparison(reach, findings);
    begin(volumes, snapshots, records.get());
    Inventory after = records.get();
    after
        .unreadable()
        .forEach(
            (name, why) ->
                findings.add(new Observation(Verdict.UNREACHABLE, "", name, "", why, false)));
    after
        .snapshots()
        .unreadable()
        .forEach((name, why) -> snapshots.report(Verdict.UNREACHABLE, "", name, "", why));
    after.gaps().forEach(findings::add);
    reportDuplicates(after.volumes());
    volumes.finish(after);
    snapshots.finish(after);
    return new Result(
        volumes.confirmed(),
        snapshots.confirmed(),
        volumes.searched(),
        findings.all().stream()
            .sorted(
                Comparator.comparing(Finding::verdict)
                    .thenComparing(finding -> finding.pluginId().orElse(""))
                    .thenComparing(Finding::name)
                    .thenComparing(Finding::isAboutSnapshots))
            .toList());
  }

  private void begin(Comparison volumes, SnapshotComparison snapshots, Inventory before) {
    List<SearchPlace> places =
        SearchPlace.allOf(before, runtime).stream()
            .flatMap(place -> reach.spread(place, findings).stream())
            .toList();
    volumes.begin(places, before);
    snapshots.begin(
        snapshots.listable(places.stream().filter(volumes::mayAnswer).toList()), before);
  }

  /** The classes of such a plugin are left out of the records, so the audit is incomplete. */
  private void reportUnloadedPlugins() {
    for (PluginStatus plugin : runtime.failedPlugins()) {
      String why = plugin.failure().orElse("");
      findings.add(
          new Observation(
              Verdict.UNREACHABLE, plugin.id(), "plugin " + plugin.id(), "", why, false));
    }
  }

  private void reportDuplicates(List<Entry> entries) {
    Map<VolumeId, List<Entry>> groups =
        entries.stream().collect(Collectors.groupingBy(findings::idOf));
    groups.values().removeIf(group -> group.size() == 1);
    groups.forEach(
        (id, recorded) -> {
          // Records are read one after another, so one may have taken the place of the other.
          List<Entry> group =
              recorded.stream().filter(one -> one.volume().get().isPresent()).toList();
          for (Entry volume : group) {
            List<String> others =
                group.stream()
                    .filter(other -> !other.name().equals(volume.name()))
                    .map(other -> "volume " + other.name())
                    .sorted()
                    .toList();
            if (!others.isEmpty()) {
              String why = "it has the handle of " + String.join(" and ", others);
              findings.add(
                  new Observation(
                      Verdict.DUPLICATE, id.plugin(), volume.name(), id.handle(), why, false));
            }
          }
        });
  }
}
