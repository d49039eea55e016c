package io.davit.core.internal.view;

import io.davit.core.kubernetes.ClusterView;
import java.util.ArrayList;
import java.util.List;

/** What one check has found so far. */
final class CheckResult implements ClusterView.Check {
  final Gaps gaps = new Gaps();
  private final String name;
  private final List<String> seen = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();

  CheckResult(String name) {
    this.name = name;
  }

  void saw(String what) {
    seen.add(what);
  }

  void saw(long count, String one, String several) {
    saw(count + " " + (count == 1 ? one : several));
  }

  void problem(String sentence) {
    problems.add(sentence);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String lookedAt() {
    return seen.isEmpty() ? "nothing" : String.join(", ", seen);
  }

  @Override
  public List<String> problems() {
    return List.copyOf(problems);
  }

  @Override
  public List<String> gaps() {
    return gaps.list();
  }
}
