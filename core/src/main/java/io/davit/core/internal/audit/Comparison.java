package io.davit.core.internal.audit;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.Finding.Verdict;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.lifecycle.FailureRules;
import io.davit.core.internal.local.LocalPlugin;
import io.davit.core.internal.nodecalls.NodeVolumes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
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
 * Compares the recorded volumes, or the recorded snapshots, with what the back ends hold.
 *
 * <p>Records and back ends cannot be read at one instant, so each suspicion is tested again. An
 * item is unreferenced only if the back end lists it both before and after a reading of the records
 * that has neither it nor unfinished work that it may belong to. An item is missing only if it is
 * recorded, and not being deleted, both before and after the back end has denied it.
 */
abstract class Comparison {
  private static final int THREADS = 8;

  /** After this many time-outs in a row, the rest of a class's items are not waited for. */
  private static final int MAX_SILENCES = 3;

  /**
   * A recorded volume or snapshot.
   *
   * @param origin that of the volume itself, or of the snapshot's source
   * @param backEnd the same for a plugin's items that one server answers for
   * @param leaving whether its data may be being deleted
   * @param madeHere whether this very home made it
   * @param exists asks the back end; empty if the record has gone meanwhile
   */
  record Item(
      String name,
      String handle,
      Origin origin,
      String backEnd,
      boolean leaving,
      boolean madeHere,
      Supplier<Optional<Boolean>> exists) {}

  /**
   * The plugins that made and that mount a volume, by any name, and its node if it has one.
   *
   * @param tied whether it can be on no other node
   */
  record Origin(String provisioner, String driver, String node, boolean tied) {
    /** Keeps each text once, since many volumes have it. */
    static Origin of(Volume volume) {
      return new Origin(
          Provisioners.provisionerOf(volume).intern(),
          volume.driver().intern(),
          volume.node().orElse("").intern(),
          NodeVolumes.isTied(volume));
    }
  }

  /** Two nodes may each hold data under one handle. The node is that of the search's place. */
  private record Spot(VolumeId id, String node) {}

  record Held(String plugin, ListedVolume listed, SearchPlace place) {}

  final Findings findings;
  private final AuditReach reach;
  private final boolean ofSnapshots;
  private final Map<Spot, Held> held = new HashMap<>();
  private final Set<String> nodes = new TreeSet<>();
  private final List<Item> denied = new CopyOnWriteArrayList<>();
  private final Set<String> searched = ConcurrentHashMap.newKeySet();
  private final Set<SearchPlace> silent = ConcurrentHashMap.newKeySet();
  private final AtomicInteger confirmed = new AtomicInteger();

  Comparison(AuditReach reach, Findings findings, boolean ofSnapshots) {
    this.reach = reach;
    this.findings = findings;
    this.ofSnapshots = ofSnapshots;
  }

  abstract Stream<Item> recorded(Inventory inventory);

  abstract List<ListedVolume> listAt(VolumeSpec place);

  /** Names the unfinished work and the unreadable records that a stray may belong to. */
  abstract List<String> suspects(Held stray, Inventory inventory);

  /** Takes the first look at the back ends, after the first reading of the records. */
  final void begin(List<SearchPlace> places, Inventory before) {
    held.putAll(list(places));
    places.forEach(place -> nodes.add(place.node()));
    Map<String, List<Item>> doubtful = new TreeMap<>();
    recorded(before)
        .forEach(
            item -> {
              Held found = find(item).orElse(null);
              if (found != null && found.listed().damage().isEmpty()) {
                confirmed.incrementAndGet();
              } else if (found == null && mayBeOnAnotherDisk(item)) {
                report(
                    Verdict.UNCHECKED, item, "only the node and the home that hold it can see it");
              } else if (!item.leaving()) {
                doubtful
                    .computeIfAbsent(
                        String.join(
                            " ", item.origin().driver(), item.backEnd(), item.origin().node()),
                        key -> new ArrayList<>())
                    .add(item);
              }
            });
    inParallel(doubtful.values(), this::askInTurn);
  }

  /** Reports what the second reading of the records does not explain. */
  final void finish(Inventory after) {
    Map<Spot, Held> strays = new HashMap<>(held);
    Map<VolumeId, String> tiedTo = new HashMap<>();
    Set<VolumeId> doubted = denied.stream().map(this::asMade).collect(Collectors.toSet());
    Set<VolumeId> staying = new HashSet<>();
    recorded(after)
        .forEach(
            item -> {
              spots(asMade(item), item).forEach(strays::remove);
              spots(asMounted(item), item).forEach(strays::remove);
              if (item.origin().tied()) {
                tiedTo.put(asMade(item), item.origin().node());
              }
              if (!item.leaving() && doubted.contains(asMade(item))) {
                staying.add(asMade(item));
              }
            });
    denied.stream().filter(item -> staying.contains(asMade(item))).forEach(this::reportLoss);
    strays
        .keySet()
        .retainAll(list(strays.values().stream().map(Held::place).distinct().toList()).keySet());
    strays.forEach(
        (spot, stray) ->
            Optional.ofNullable(tiedTo.get(spot.id()))
                .ifPresentOrElse(
                    node -> reportNamesake(stray, node),
                    () -> reportStray(stray, suspects(stray, after))));
  }

  final int confirmed() {
    return confirmed.get();
  }

  final List<String> searched() {
    return searched.stream().sorted().toList();
  }

  /** Returns false for a place that has been reported, and would only fail again. */
  final boolean mayAnswer(SearchPlace place) {
    return !silent.contains(place);
  }

  /** Returns what the back ends hold; several classes may point at one. */
  private Map<Spot, Held> list(List<SearchPlace> places) {
    Map<Spot, Held> found = new ConcurrentHashMap<>();
    inParallel(
        places,
        place -> {
          String plugin = findings.pluginId(place.request().provisioner());
          if (place.hasSecretPerClaim()) {
            silent.add(place);
            String why = "each claim has a Secret of its own, so there is none to list with";
            report(Verdict.UNCHECKED, place, why);
            return;
          }
          try {
            for (ListedVolume one : listAt(place.request())) {
              Spot spot = new Spot(new VolumeId(plugin, one.handle()), place.node());
              found.putIfAbsent(spot, new Held(plugin, one, place));
            }
            searched.add(place.label());
          } catch (StorageException e) {
            if (verdictOf(e) == Verdict.UNREACHABLE) {
              silent.add(place);
            }
            report(place.mustAnswer() ? verdictOf(e) : Verdict.UNCHECKED, place, e.getMessage());
          }
        });
    return found;
  }

  private Optional<Held> find(Item item) {
    return spots(asMade(item), item).flatMap(spot -> Stream.ofNullable(held.get(spot))).findFirst();
  }

  private Stream<Spot> spots(VolumeId id, Item item) {
    Origin origin = item.origin();
    return (origin.tied() ? Stream.of("", origin.node()) : nodes.stream())
        .map(node -> new Spot(id, node));
  }

  private boolean mayBeOnAnotherDisk(Item item) {
    return !item.madeHere()
        && !reach.asksAgentsAbout(item.origin().provisioner())
        && (!item.origin().node().isEmpty() || asMounted(item).plugin().equals(LocalPlugin.ID));
  }

  private void askInTurn(List<Item> items) {
    int silences = 0;
    for (Item item : items) {
      if (silences == MAX_SILENCES) {
        report(Verdict.UNREACHABLE, item, "not asked, as others of its class got no answer");
        continue;
      }
      try {
        Optional<Boolean> exists = item.exists().get();
        if (exists.orElse(false)) {
          confirmed.incrementAndGet();
        } else if (exists.isPresent()) {
          denied.add(item);
        }
        silences = 0;
      } catch (StorageException e) {
        report(verdictOf(e), item, e.getMessage());
        silences = FailureRules.mayStillHappen(e.kind()) ? silences + 1 : 0;
      }
    }
  }

  private void reportLoss(Item item) {
    String remains =
        find(item).flatMap(found -> found.listed().damage()).map(" whole: "::concat).orElse("");
    report(Verdict.MISSING, item, "its back end does not have it" + remains);
  }

  /** It may be a leftover, or the only data of a volume whose disk has moved to another node. */
  private void reportNamesake(Held stray, String node) {
    ListedVolume listed = stray.listed();
    String detail =
        "its record names node %s, but it was found through %s"
            .formatted(node, stray.place().label());
    report(Verdict.UNDECIDED, stray.plugin(), label(listed.name()), listed.handle(), detail);
  }

  private void reportStray(Held stray, List<String> suspects) {
    String detail =
        suspects.isEmpty()
            ? "nothing refers to it; found through " + stray.place().label()
            : "it may belong to unfinished or unreadable "
                + suspects.get(0)
                + (suspects.size() > 1 ? " or to " + (suspects.size() - 1) + " more" : "");
    ListedVolume listed = stray.listed();
    report(
        suspects.isEmpty() ? Verdict.UNREFERENCED : Verdict.UNDECIDED,
        stray.plugin(),
        label(listed.name()),
        listed.handle(),
        detail + listed.damage().map("; it is damaged: "::concat).orElse(""));
  }

  private void report(Verdict verdict, SearchPlace place, String why) {
    String what = ofSnapshots ? "its snapshots were not listed: " : "";
    String wayOut =
        place.former() ? "; to stop looking there, run: davit delete " + place.label() : "";
    String plugin = findings.pluginId(place.request().provisioner());
    report(verdict, plugin, place.label(), "", what + why + wayOut);
  }

  private void report(Verdict verdict, Item item, String detail) {
    report(verdict, asMounted(item).plugin(), label(item.name()), item.handle(), detail);
  }

  final void report(Verdict verdict, String plugin, String name, String handle, String detail) {
    findings.add(new Observation(verdict, plugin, name, handle, detail, ofSnapshots));
  }

  final String label(String name) {
    return ofSnapshots ? "snapshot " + name : name;
  }

  /** Returns an item's id under the plugin that made it, and so lists it. */
  private VolumeId asMade(Item item) {
    return new VolumeId(findings.pluginId(item.origin().provisioner()), item.handle());
  }

  private VolumeId asMounted(Item item) {
    return new VolumeId(findings.pluginId(item.origin().driver()), item.handle());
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
