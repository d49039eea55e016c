package io.davit.core.internal.overrides;

import io.davit.api.CapacityReporter;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.claims.OverridePlan.Change;
import io.davit.core.internal.calls.Overrides;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Refuses new values that cannot be right, and notes what is doubtful. */
record OverrideChecks(Davit runtime, OverrideStore store, Consumer<String> notes) {
  void values(PlannedOverride item) {
    Overridable after = item.after();
    for (Change change : item.changes()) {
      String key = change.key();
      boolean mayBeEmpty =
          key.equals(CapacityReporter.OVERCOMMIT.name())
              || (after.addressKeys().contains(key) && !after.hosts().isEmpty());
      // It may be a script's unset variable.
      if (change.after().filter(String::isBlank).isPresent() && !mayBeEmpty) {
        throw ErrorKind.INVALID.error(
            "%1$s is empty; to go back to its recorded value, give %1$s-", key);
      }
      after.parameterOf(key).ifPresent(one -> Overridable.parsed(one, after.valueOf(one)));
    }
    Optional<String> refusal = refusal(after.volume(), notes);
    // What was wrong before must not stand in the way of a repair.
    if (refusal.isPresent() && !refusal.equals(refusal(item.before().volume(), notice -> {}))) {
      throw new StorageException(ErrorKind.INVALID, refusal.get());
    }
  }

  /** Refuses to make several volumes name the same data, which one's delete would destroy. */
  void distinct(Assignments assignments, List<PlannedOverride> items, List<Volume> others) {
    assignments
        .attributes()
        .forEach(
            (key, value) -> {
              long values =
                  items.stream()
                      .map(PlannedOverride::before)
                      .filter(one -> one.parameterOf(key).isEmpty())
                      .filter(one -> !one.addressKeys().contains(key))
                      .map(one -> one.volume().attribute(key))
                      .distinct()
                      .count();
              if (value.isPresent() && values > 1) {
                throw ErrorKind.INVALID.error(
                    "these volumes differ in %s, which may say where each has its data: set it on one at a time",
                    key);
              }
            });
    Map<Map<String, String>, Volume> byAttributes = new HashMap<>();
    others.forEach(other -> byAttributes.put(identity(other), other));
    for (PlannedOverride item : items) {
      Volume volume = item.after().volume();
      Volume twin = byAttributes.get(identity(volume));
      if (twin != null
          && !twin.handle().equals(volume.handle())
          && item.changes().stream()
              .anyMatch(one -> item.after().parameterOf(one.key()).isEmpty())) {
        throw sameData(item, twin);
      }
    }
    List<Volume> all =
        Stream.concat(others.stream(), items.stream().map(item -> item.after().volume())).toList();
    distinctServers(items, all);
    items.forEach(item -> distinctIds(item, all));
  }

  /** One attribute may say which data a volume has, whatever its others say. */
  private static void distinctIds(PlannedOverride item, List<Volume> all) {
    Volume volume = item.after().volume();
    for (Change change : item.changes()) {
      String key = change.key();
      String recorded = volume.attributes().get(key);
      Optional<String> value = volume.attribute(key);
      if (!item.after().identifiesData(key)
          || value.isEmpty()
          || value.equals(Optional.ofNullable(recorded))) {
        continue;
      }
      for (Volume twin : all) {
        boolean madeToShare =
            twin.handle().equals(volume.handle())
                || (recorded != null && recorded.equals(twin.attributes().get(key)));
        if (!madeToShare
            && twin.attribute(key).equals(value)
            && item.after().mayShareServerWith(twin)) {
          throw sameData(item, twin);
        }
      }
    }
  }

  /** Two servers may each have a volume of the same path, or the same target and LUN. */
  private static void distinctServers(List<PlannedOverride> items, List<Volume> all) {
    Map<Map<String, String>, List<Volume>> byAttributes =
        all.stream().collect(Collectors.groupingBy(OverrideChecks::identity));
    for (PlannedOverride item : items) {
      Overridable after = item.after();
      Volume volume = after.volume();
      List<String> addresses = after.addressKeys();
      // With no attribute of its own, only its handle says where its data is.
      if (item.changes().stream().noneMatch(one -> addresses.contains(one.key()))
          || identity(volume).keySet().stream()
              .allMatch(key -> addresses.contains(key) || after.parameterOf(key).isPresent())) {
        continue;
      }
      for (Volume twin : byAttributes.getOrDefault(identity(volume), List.of())) {
        // Those that have recorded the same were made to share their data.
        if (!recorded(twin).equals(recorded(volume))) {
          throw sameData(item, twin);
        }
      }
    }
  }

  private static StorageException sameData(PlannedOverride item, Volume twin) {
    return ErrorKind.INVALID.error(
        "%s would then name the same data as volume %s", item.name(), twin.name());
  }

  void secrets(List<PlannedOverride> items) {
    Set<ObjectRef> named = new LinkedHashSet<>();
    for (PlannedOverride item : items) {
      for (Change change : item.changes()) {
        if (Overridable.secretPartner(change.key()).isPresent() && change.after().isPresent()) {
          String name = change.key().replaceFirst("space$", "");
          Volume volume = item.after().volume();
          named.add(
              ObjectRef.of(
                  volume.requiredAttribute(name + "space"), volume.requiredAttribute(name)));
        }
      }
    }
    for (ObjectRef secret : named) {
      if (isMissing(secret)) {
        throw ErrorKind.INVALID.error("there is no Secret %s: apply it first", secret);
      }
    }
  }

  /** Notes an address that one attribute gives up and another keeps. */
  void leftBehind(PlannedOverride item) {
    for (Change change : item.changes()) {
      if (item.after().addressKeys().contains(change.key())) {
        Set<String> dropped = item.before().hosts(change.key());
        dropped.removeAll(item.after().hosts(change.key()));
        for (String key : item.after().addressKeys()) {
          item.after().hosts(key).stream()
              .filter(dropped::contains)
              .forEach(
                  host ->
                      notes.accept(
                          "%s still names %2$s; to replace that everywhere, give %2$s=NEW-ADDRESS"
                              .formatted(key, host)));
        }
      }
    }
  }

  private boolean isMissing(ObjectRef secret) {
    try {
      return store.objects().findSecret(secret).isEmpty();
    } catch (StorageException e) {
      notes.accept("Secret " + secret + " could not be looked for: " + e.getMessage());
      return false;
    }
  }

  private Optional<String> refusal(Volume volume, Consumer<String> notices) {
    try {
      runtime.withNotices(notices).validate(volume);
      return Optional.empty();
    } catch (StorageException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private static Map<String, String> identity(Volume volume) {
    Map<String, String> values = recorded(volume);
    values.putAll(Overrides.of(volume));
    return values;
  }

  private static Map<String, String> recorded(Volume volume) {
    Map<String, String> values = new HashMap<>(volume.attributes());
    values.keySet().removeIf(key -> key.contains("/"));
    return values;
  }
}
