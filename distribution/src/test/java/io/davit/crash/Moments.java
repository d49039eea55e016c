package io.davit.crash;

import java.util.concurrent.atomic.AtomicInteger;

/** Numbers the moments at which a process can be seen from outside. */
abstract class Moments implements Interference {
  private final AtomicInteger count = new AtomicInteger();

  /**
   * Is called at each one.
   *
   * @param worldMayDiffer whether something outside the home may have changed since the last
   */
  abstract void reach(int number, String label, boolean worldMayDiffer);

  @Override
  public final <T> T around(Effect<T> effect) {
    reading(effect.label());
    try {
      return effect.work().get();
    } finally {
      reach(count.getAndIncrement(), "after " + effect.label(), true);
    }
  }

  @Override
  public final void reading(String label) {
    reach(count.getAndIncrement(), "before " + label, false);
  }

  @Override
  public final void partway(String label) {
    reach(count.getAndIncrement(), "partway, after " + label, true);
  }
}
