package io.davit.crash;

import java.util.List;
import java.util.stream.IntStream;

/**
 * Which places a sweep tries. The Maven profile {@code sweeps} makes it try them all, and {@code
 * copy-sweeps} does so for the steps that copy, which are too slow for CI.
 */
enum Sample {
  ALL(1),
  KILLS(5),
  /** A prime above the number of faults that an effect has, so that the faults take turns. */
  FAULTS(13),
  /** Odd, so that the canary's two faults take turns. */
  CANARY(5),
  /** Each of these runs copies a volume up to three times. */
  MOVES(13);

  private final int stride;

  Sample(int stride) {
    this.stride = stride;
  }

  /** Returns the middle place, and those at even distances from it: the same ones in every run. */
  <T> List<T> of(Step step, List<T> places) {
    return of(Step.COPYING.contains(step), places);
  }

  <T> List<T> of(boolean copies, List<T> places) {
    if (Boolean.getBoolean(copies ? "sweeps.copies" : "sweeps.full")) {
      return places;
    }
    int middle = places.size() / 2;
    return IntStream.range(0, places.size())
        .filter(index -> (index - middle) % stride == 0)
        .mapToObj(places::get)
        .toList();
  }
}
