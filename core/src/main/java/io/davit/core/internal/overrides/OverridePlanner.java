package io.davit.core.internal.overrides;

import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.claims.InputException;
import io.davit.core.claims.OverridePlan;
import io.davit.core.claims.OverrideRequest;
import io.davit.core.claims.VolumeOverrides;
import io.davit.core.internal.calls.Overrides;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.overrides.OverrideStore.Source;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** Plans one request, and carries it out. */
public final class OverridePlanner {
  private record Plan(
      List<Item> items, Map<String, Map<String, String>> classNeeds, List<String> notes)
      implements OverridePlan {}

  private final Davit runtime;
  private final OverrideStore store;
  private final OverrideRequest request;
  private final Set<String> notes = new LinkedHashSet<>();
  private final List<PlannedOverride> volumes = new ArrayList<>();
  private final List<PlannedOverride> items = new ArrayList<>();
  private final List<Source> changedSnapshots = new ArrayList<>();
  private final Map<String, Map<String, String>> classNeeds = new TreeMap<>();

  private OverridePlanner(Davit runtime, OverrideStore store, OverrideRequest request) {
    this.runtime = runtime;
    this.store = store;
    this.request = request;
  }

  /** Returns the calls for a store. Each lends a runtime to its work. */
  public static VolumeOverrides over(
      OverrideStore store, Function<Function<Davit, OverridePlan>, OverridePlan> withRuntime) {
    return new VolumeOverrides() {
      @Override
      public OverridePlan plan(OverrideRequest request) {
        return withRuntime.apply(
            runtime -> new OverridePlanner(runtime, store, request).run(false));
      }

      @Override
      public OverridePlan apply(OverrideRequest request) {
        return withRuntime.apply(runtime -> new OverridePlanner(runtime, store, request).run(true));
      }
    };
  }

  private OverridePlan run(boolean apply) {
    OverrideSelection selection = new OverrideSelection(runtime, store);
    List<ClassObject> classes = store.classes();
    try {
      request.names().forEach(selection::addNamed);
      request.className().ifPresent(name -> selection.addClass(name, classes, notes::add));
      if (!selection.volumes.isEmpty() || !selection.snapshots.isEmpty()) {
        plan(selection, classes);
      }
    } catch (StorageException refusal) {
      throw new InputException(refusal);
    }
    if (apply) {
      notes.addAll(
          store.write(changing().map(one -> one.after().volume()).toList(), changedSnapshots));
    }
    return new Plan(List.copyOf(items), classNeeds, List.copyOf(notes));
  }

  private void plan(OverrideSelection selection, List<ClassObject> classes) {
    List<Overridable> read = selection.volumes.stream().map(selection::read).toList();
    List<Overridable> sources =
        selection.snapshots.stream().map(one -> Overridable.of(one.volume(), runtime)).toList();
    Assignments assignments =
        Assignments.read(request.values(), Stream.concat(read.stream(), sources.stream()).toList());
    OverrideChecks checks = new OverrideChecks(runtime, store, notes::add);
    for (int i = 0; i < read.size(); i++) {
      VolumeObject object = selection.volumes.get(i);
      PlannedOverride item = planVolume(object, read.get(i), assignments, selection);
      volumes.add(item);
      classes.stream()
          .filter(one -> one.name().equals(object.className()) && one.provisions())
          .filter(one -> !classNeeds.containsKey(one.name()))
          .forEach(
              one ->
                  classNeeds.put(
                      one.name(),
                      ClassNeeds.of(
                          one.provisioner(),
                          one.parameters(),
                          assignments,
                          item.after(),
                          runtime)));
    }
    classNeeds.values().removeIf(Map::isEmpty);
    items.addAll(volumes);
    for (int i = 0; i < sources.size(); i++) {
      Source source = selection.snapshots.get(i);
      String name = OverrideSelection.SNAPSHOT + source.name();
      Overridable after = in(name, assignments, sources.get(i));
      items.add(new PlannedOverride(name, Optional.empty(), List.of(), sources.get(i), after));
      change(source, after.volume());
    }
    for (PlannedOverride item : items) {
      try {
        checks.values(item);
      } catch (StorageException refusal) {
        throw refusal.in(item.name());
      }
      checks.leftBehind(item);
    }
    checks.distinct(assignments, items, selection.others());
    checks.secrets(items);
    noteAbsentAddresses(assignments);
    if (request.checksBackEnd()) {
      new BackEndTrial(checks.runtime(), checks.store().isCluster(), checks.notes())
          .run(changing().toList());
    }
  }

  private PlannedOverride planVolume(
      VolumeObject object, Overridable before, Assignments assignments, OverrideSelection all) {
    Overridable after = in(object.name(), assignments, before);
    List<String> following = new ArrayList<>();
    for (Source source : all.snapshotsOf(before.volume())) {
      if (change(source, assignments.follow(source.volume(), after))) {
        following.add(source.name());
      }
    }
    if (store.isCluster() && object.driver().isEmpty()) {
      notes.add("kubelet mounts in-tree volumes itself and heeds no override: migrate them first");
    }
    if (!assignments.moves().isEmpty() && before.hosts().isEmpty()) {
      notes.add(
          "volume " + object.name() + " records no address; if it names Endpoints, edit those");
    }
    return new PlannedOverride(object.name(), object.claim(), following, before, after);
  }

  private boolean change(Source source, Volume after) {
    boolean differs = !Overrides.of(after).equals(Overrides.of(source.volume()));
    if (differs) {
      changedSnapshots.add(new Source(source.id(), source.name(), source.className(), after));
    }
    return differs;
  }

  /** It may be a repeat, or a slip in the old address. */
  private void noteAbsentAddresses(Assignments assignments) {
    for (String old : assignments.moves().keySet()) {
      if (items.stream().noneMatch(item -> item.before().hosts().contains(old))) {
        notes.add("none of these volumes has the address " + old);
      }
    }
  }

  private Stream<PlannedOverride> changing() {
    return volumes.stream().filter(one -> !one.changes().isEmpty());
  }

  private static Overridable in(String name, Assignments assignments, Overridable before) {
    try {
      return assignments.applyTo(before);
    } catch (StorageException refusal) {
      throw refusal.in(name);
    }
  }
}
