package io.davit.core.internal.overrides;

import io.davit.api.ObjectRef;
import io.davit.core.claims.OverridePlan;
import io.davit.core.claims.OverridePlan.Change;
import io.davit.core.internal.calls.Overrides;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** One selected volume or snapshot, before and after. */
record PlannedOverride(
    String name,
    Optional<ObjectRef> claim,
    List<String> snapshots,
    Overridable before,
    Overridable after)
    implements OverridePlan.Item {
  private record Difference(
      String key, Optional<String> before, Optional<String> after, boolean wasOverride)
      implements Change {}

  @Override
  public List<Change> changes() {
    Map<String, String> old = Overrides.of(before.volume());
    Map<String, String> fresh = Overrides.of(after.volume());
    return Stream.concat(old.keySet().stream(), fresh.keySet().stream())
        .distinct()
        .sorted()
        .filter(key -> !Objects.equals(old.get(key), fresh.get(key)))
        .<Change>map(
            key ->
                new Difference(
                    key,
                    before.volume().attribute(key),
                    after.volume().attribute(key),
                    old.containsKey(key)))
        .toList();
  }
}
