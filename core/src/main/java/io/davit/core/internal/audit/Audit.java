package io.davit.core.internal.audit;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.AuditReport;
import io.davit.core.claims.Finding;
import io.davit.core.claims.Finding.Verdict;
import io.davit.core.internal.audit.Inventory.Entry;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.catalog.Place;
import io.davit.core.internal.lifecycle.FailureRules;
import io.davit.core.internal.local.LocalPlugin;
import io.davit.core.internal.volumes.StandardKeys;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds leaked and lost volumes while others are being made and deleted, and changes nothing.
 *
 * <p>Records and back ends cannot be read at one instant, so each suspicion is tested again. A
 * volume is unreferenced only if the back end lists it both before and after a reading of the
 * records that has neither it nor unfinished work of its plugin. A volume is missing only if it is
 * recorded, and not being deleted, both before and after the back end has denied it.
 */
public final class Audit {
  private static final int THREADS = 8;

  /** After this many time-outs in a row, the rest of a class's volumes are not waited for. */
  private static final int MAX_SILENCES = 3;

  private record Result(int confirmed, List<String> searched, List<Finding> findings)
      implements AuditReport {}

  /** A back end to list; {@code former} is present if nothing points at it any more. */
  private record Listing(VolumeSpec request, Optional<Place> former) {
    String label() {
      return former
          .map(place -> "place " + place.name())
          .or(() -> request.className().map("class "::concat))
          .orElse(request.name());
    }
  }

  private record Held(String plugin, ListedVolume volume, Listing place) {}

  private final Davit runtime;
  private final Supplier<Inventory> records;
  private final Set<Finding> findings = ConcurrentHashMap.newKeySet();
  private final Set<String> searched = ConcurrentHashMap.newKeySet();
  private final Map<String, String> pluginIds = new ConcurrentHashMap<>();
  private final AtomicInteger confirmed = new AtomicInteger();

  private Audit(Davit runtime, Supplier<Inventory> records) {
    this.runtime = runtime;
    this.records = records;
  }

  public static AuditReport run(Davit runtime, Supplier<Inventory> records) {
    return new Audit(runtime, records).run();
  }

  private AuditReport run() {
    reportUnloadedPlugins();
    Inventory before = records.get();
    Map<VolumeId, Held> held = list(listings(before), before);
    List<Volume> denied = ask(before.volumes(), held);

    Inventory after = records.get();
    after
        .unreadable()
        .forEach(
            (name, why) -> findings.add(new Observation(Verdict.UNREACHABLE, "", name, "", why)));
    findings.addAll(after.gaps());
    reportDuplicates(after.volumes());
    Set<VolumeId> staying = new HashSet<>();
    for (Entry entry : after.volumes()) {
      held.remove(asMade(entry.volume()));
      held.remove(asMounted(entry.volume()));
      if (!entry.leaving()) {
        staying.add(asMade(entry.volume()));
      }
    }
    denied.stream()
        .filter(volume -> staying.contains(asMade(volume)))
        .forEach(volume -> report(Verdict.MISSING, volume, "its back end does not have it"));
    Set<VolumeId> stillHeld =
        list(held.values().stream().map(Held::place).distinct().toList(), before).keySet();
    held.keySet().retainAll(stillHeld);
    held.values().forEach(stray -> reportStray(stray, after));
    return new Result(
        confirmed.get(),
        searched.stream().sorted().toList(),
        findings.stream()
            .sorted(
                Comparator.comparing(Finding::verdict)
                    .thenComparing(finding -> finding.plugin().orElse(""))
                    .thenComparing(Finding::name))
            .toList());
  }

  /** The classes of such a plugin are left out of the records, so the audit is incomplete. */
  private void reportUnloadedPlugins() {
    for (PluginStatus plugin : runtime.failedPlugins()) {
      String why = plugin.failure().orElse("");
      findings.add(
          new Observation(Verdict.UNREACHABLE, plugin.id(), "plugin " + plugin.id(), "", why));
    }
  }

  private void reportDuplicates(List<Entry> entries) {
    Map<VolumeId, List<Volume>> groups =
        entries.stream().map(Entry::volume).collect(Collectors.groupingBy(this::asMounted));
    for (List<Volume> group : groups.values()) {
      for (Volume volume : group) {
        List<String> others =
            group.stream()
                .filter(other -> !other.name().equals(volume.name()))
                .map(other -> "volume " + other.name())
                .sorted()
                .toList();
        if (!others.isEmpty()) {
          report(Verdict.DUPLICATE, volume, "it has the handle of " + String.join(" and ", others));
        }
      }
    }
  }

  private static List<Listing> listings(Inventory inventory) {
    return Stream.concat(
            inventory.places().stream().map(request -> new Listing(request, Optional.empty())),
            inventory.formerPlaces().stream()
                .map(place -> new Listing(place.request(), Optional.of(place))))
        .toList();
  }

  /** Returns what the back ends hold; several classes may point at one. */
  private Map<VolumeId, Held> list(List<Listing> places, Inventory inventory) {
    Map<VolumeId, Held> held = new ConcurrentHashMap<>();
    inParallel(
        places,
        place -> {
          String plugin = pluginId(place.request().provisioner());
          if (hasSecretPerClaim(place.request())) {
            String why = "each claim has a Secret of its own, so there is none to list with";
            report(Verdict.UNCHECKED, place, why);
            return;
          }
          try {
            for (ListedVolume volume : runtime.list(place.request())) {
              held.putIfAbsent(
                  new VolumeId(plugin, volume.handle()), new Held(plugin, volume, place));
            }
            searched.add(place.label());
          } catch (StorageException e) {
            // A deleted class may have had a typing mistake, and never a volume.
            boolean mustAnswer =
                place
                    .former()
                    .map(Place::holdsData)
                    .orElseGet(() -> !mayBeAnothers(place.request(), inventory));
            report(mustAnswer ? verdictOf(e) : Verdict.UNCHECKED, place, e.getMessage());
          }
        });
    return held;
  }

  private static boolean hasSecretPerClaim(VolumeSpec place) {
    return place.claim().isEmpty()
        && StandardKeys.of(place.parameters()).hasProvisionerSecretPerVolume();
  }

  /** A class with a plugin's alias and none of our volumes may be served by another driver. */
  private boolean mayBeAnothers(VolumeSpec place, Inventory inventory) {
    return runtime
            .findPlugin(place.provisioner())
            .filter(plugin -> plugin.info().aliases().contains(place.provisioner()))
            .isPresent()
        && inventory.volumes().stream()
            .noneMatch(entry -> place.className().equals(Optional.of(entry.className())));
  }

  /**
   * Asks about each volume that no list had whole, and returns those that are said not to exist.
   */
  private List<Volume> ask(List<Entry> entries, Map<VolumeId, Held> listed) {
    Map<String, List<Volume>> byBackEnd = new TreeMap<>();
    for (Entry entry : entries) {
      Volume volume = entry.volume();
      Held held = listed.get(asMade(volume));
      if (held != null && held.volume().damage().isEmpty()) {
        confirmed.incrementAndGet();
      } else if (held == null && mayBeOnAnotherDisk(entry)) {
        report(Verdict.UNCHECKED, volume, "only the node and the home that hold it can see it");
      } else if (!entry.leaving()) {
        byBackEnd
            .computeIfAbsent(volume.driver() + " " + entry.className(), key -> new ArrayList<>())
            .add(volume);
      }
    }
    List<Volume> denied = new CopyOnWriteArrayList<>();
    inParallel(byBackEnd.values(), volumes -> denied.addAll(askInTurn(volumes)));
    return denied;
  }

  private boolean mayBeOnAnotherDisk(Entry entry) {
    return !entry.madeHere() && (entry.volume().node().isPresent() || isLocal(entry.volume()));
  }

  private boolean isLocal(Volume volume) {
    return pluginId(volume.driver()).equals(LocalPlugin.ID);
  }

  private List<Volume> askInTurn(List<Volume> volumes) {
    List<Volume> denied = new ArrayList<>();
    int silences = 0;
    for (Volume volume : volumes) {
      if (silences == MAX_SILENCES) {
        report(Verdict.UNREACHABLE, volume, "not asked, as others of its class got no answer");
        continue;
      }
      try {
        if (runtime.exists(volume)) {
          confirmed.incrementAndGet();
        } else {
          denied.add(volume);
        }
        silences = 0;
      } catch (StorageException e) {
        report(verdictOf(e), volume, e.getMessage());
        silences = FailureRules.mayStillHappen(e.kind()) ? silences + 1 : 0;
      }
    }
    return denied;
  }

  private void reportStray(Held stray, Inventory inventory) {
    List<String> suspects = new ArrayList<>(inventory.unreadable().keySet());
    for (Inventory.Work work : inventory.unfinished()) {
      if (work.provisioner().map(this::pluginId).stream().allMatch(stray.plugin()::equals)) {
        suspects.add(work.name());
      }
    }
    String detail =
        suspects.isEmpty()
            ? "nothing refers to it; found through " + stray.place().label()
            : "it may belong to unfinished or unreadable "
                + suspects.get(0)
                + (suspects.size() > 1 ? " or to " + (suspects.size() - 1) + " more" : "");
    Verdict verdict = suspects.isEmpty() ? Verdict.UNREFERENCED : Verdict.UNDECIDED;
    ListedVolume volume = stray.volume();
    String damage = volume.damage().map("; it is damaged: "::concat).orElse("");
    findings.add(
        new Observation(verdict, stray.plugin(), volume.name(), volume.handle(), detail + damage));
  }

  private void report(Verdict verdict, Listing place, String why) {
    String wayOut =
        place.former().isPresent()
            ? "; to stop looking there, run: davit delete " + place.label()
            : "";
    String plugin = pluginId(place.request().provisioner());
    findings.add(new Observation(verdict, plugin, place.label(), "", why + wayOut));
  }

  private void report(Verdict verdict, Volume volume, String detail) {
    findings.add(
        new Observation(
            verdict, pluginId(volume.driver()), volume.name(), volume.handle(), detail));
  }

  /** Returns a volume's id under the plugin that made it, and so lists it. */
  private VolumeId asMade(Volume volume) {
    return new VolumeId(pluginId(Provisioners.provisionerOf(volume)), volume.handle());
  }

  private VolumeId asMounted(Volume volume) {
    return new VolumeId(pluginId(volume.driver()), volume.handle());
  }

  private String pluginId(String name) {
    return pluginIds.computeIfAbsent(
        name, unused -> runtime.findPlugin(name).map(PluginStatus::id).orElse(name));
  }

  private static Verdict verdictOf(StorageException error) {
    return error.kind() == ErrorKind.UNSUPPORTED ? Verdict.UNCHECKED : Verdict.UNREACHABLE;
  }

  /** One dead back end must not make the others wait their turn. */
  private static <T> void inParallel(Collection<T> items, Consumer<T> task) {
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    try {
      items.stream()
          .map(item -> CompletableFuture.runAsync(() -> task.accept(item), threads))
          .toList()
          .forEach(CompletableFuture::join);
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    } finally {
      threads.shutdownNow();
    }
  }
}
