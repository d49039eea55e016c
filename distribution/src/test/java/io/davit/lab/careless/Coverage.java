package io.davit.lab.careless;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Counts the steps that were done and the obstacles that were met, over any number of seeds. */
public final class Coverage {
  private final Map<Enum<?>, Integer> counts = new LinkedHashMap<>();

  public Coverage() {
    Stream.<Enum<?>[]>of(Step.values(), Obstacle.values(), Medium.values())
        .flatMap(Stream::of)
        .forEach(each -> counts.put(each, 0));
  }

  void add(Enum<?> seen) {
    counts.merge(seen, 1, Integer::sum);
  }

  /** Returns each step never done, obstacle never met and medium never mounted. */
  public List<String> missed() {
    return counts.keySet().stream().filter(each -> counts.get(each) == 0).map(Enum::name).toList();
  }

  @Override
  public String toString() {
    return counts.toString();
  }
}
