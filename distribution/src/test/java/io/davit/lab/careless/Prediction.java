package io.davit.lab.careless;

import io.davit.api.StorageException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What the model expects of a step: success, unless an obstacle is added. */
final class Prediction {
  /** An obstacle, whose error must mention one of the names if there are any. */
  private record Reason(Obstacle obstacle, boolean certain, List<?> names) {
    boolean explains(StorageException error) {
      return error.kind() == obstacle.kind
          && (names.isEmpty()
              || names.stream().anyMatch(name -> error.getMessage().contains(name.toString())));
    }
  }

  private final List<Reason> reasons = new ArrayList<>();

  Prediction refusedIf(boolean condition, Obstacle obstacle, Object... names) {
    if (condition) {
      reasons.add(new Reason(obstacle, true, List.of(names)));
    }
    return this;
  }

  /** Expects a refusal if anything is in the way, and that it names one of those. */
  Prediction refusedBy(List<?> inTheWay, Obstacle obstacle) {
    return refusedIf(!inTheWay.isEmpty(), obstacle, inTheWay.toArray());
  }

  /** Allows both outcomes, where the manual does. */
  Prediction eitherIf(boolean condition, Obstacle obstacle) {
    if (condition) {
      reasons.add(new Reason(obstacle, false, List.of()));
    }
    return this;
  }

  boolean allowsSuccess() {
    return reasons.stream().noneMatch(Reason::certain);
  }

  Optional<Obstacle> explain(StorageException error) {
    return reasons.stream()
        .filter(reason -> reason.explains(error))
        .map(Reason::obstacle)
        .findFirst();
  }

  @Override
  public String toString() {
    return allowsSuccess()
        ? "success"
        : "a refusal for "
            + reasons.stream()
                .filter(Reason::certain)
                .map(reason -> reason.obstacle + (reason.names.isEmpty() ? "" : " " + reason.names))
                .toList();
  }
}
