package io.davit.crash;

import io.davit.api.ErrorKind;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Makes one effect of an operation go wrong. */
final class Mishap implements Interference {
  private final Fault fault;
  private final int victim;
  private final List<Effect<?>> seen = new CopyOnWriteArrayList<>();

  Mishap(Fault fault, int victim) {
    this.fault = fault;
    this.victim = victim;
  }

  /** Returns one that only lists the effects. */
  static Mishap never() {
    return new Mishap(Fault.ERROR, Integer.MAX_VALUE);
  }

  @Override
  public <T> T around(Effect<T> effect) {
    boolean remote = effect.failures().containsKey(Fault.OUTAGE);
    if (fault == Fault.OUTAGE && hasStruck() && remote) {
      throw ErrorKind.UNAVAILABLE.error("%s: cannot connect", effect.label());
    }
    boolean due = seen.size() == victim;
    seen.add(effect);
    return due ? effect.failures().getOrDefault(fault, effect.work()).get() : effect.work().get();
  }

  boolean hasStruck() {
    return seen.size() > victim && seen.get(victim).failures().containsKey(fault);
  }

  List<Effect<?>> effects() {
    return List.copyOf(seen);
  }
}
