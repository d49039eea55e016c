package io.davit.lab.careless;

import java.util.ArrayList;
import java.util.List;

/** The program behind {@code lab/soak --careless}. */
public final class CarelessSoak {
  /** A shorter run, such as the replay of one seed, may well miss the rarer obstacles. */
  private static final long STEPS_FOR_FULL_COVERAGE = 3000;

  private CarelessSoak() {}

  /** Takes the first seed, the number of seeds and the steps of each. */
  public static void main(String[] arguments) {
    long first = Long.parseLong(arguments[0]);
    long seeds = Long.parseLong(arguments[1]);
    int steps = Integer.parseInt(arguments[2]);
    Coverage coverage = new Coverage();
    List<Long> failed = new ArrayList<>();
    for (long seed = first; seed < first + seeds; seed++) {
      try {
        CarelessRun.play(seed, steps, coverage);
        System.out.println("seed " + seed + " passed");
      } catch (AssertionError failure) {
        System.out.println(failure.getMessage());
        failed.add(seed);
      }
    }
    System.out.println("exercised: " + coverage);
    boolean covered = seeds * steps < STEPS_FOR_FULL_COVERAGE || coverage.missed().isEmpty();
    if (!covered) {
      System.out.println("never exercised: " + coverage.missed());
    }
    System.out.println(
        failed.isEmpty()
            ? "%d seeds of %d steps passed".formatted(seeds, steps)
            : "failed seeds: " + failed);
    System.exit(failed.isEmpty() && covered ? 0 : 1);
  }
}
