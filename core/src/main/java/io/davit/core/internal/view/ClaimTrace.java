package io.davit.core.internal.view;

import io.davit.api.ObjectRef;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.kubernetes.ClaimHealth;
import io.davit.core.kubernetes.Health;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** A claim with the steps that it has reached. Its health is that of the gravest. */
record ClaimTrace(
    ClaimObject object,
    List<UserPod> users,
    List<Step> steps,
    OptionalLong usedBytes,
    Optional<String> location)
    implements ClaimHealth {
  @Override
  public ObjectRef claim() {
    return object.ref();
  }

  @Override
  public List<String> pods() {
    return users.stream().map(UserPod::name).toList();
  }

  @Override
  public List<String> nodes() {
    return users.stream().flatMap(pod -> pod.node().stream()).distinct().sorted().toList();
  }

  @Override
  public Health health() {
    return gravest().health();
  }

  @Override
  public Optional<String> reason() {
    return Optional.of(gravest())
        .filter(step -> step.health().compareTo(Health.WAITING) <= 0)
        .map(step -> step.name() + ": " + step.text());
  }

  private Step gravest() {
    return Collections.min(steps, Comparator.comparing(Step::health));
  }
}
