package io.davit.core.internal.mirror;

import java.time.Duration;
import java.util.List;

/** Decides when the application should stop. */
public final class LivePasses {
  private static final int MOST = 5;
  private static final Duration SHORT = Duration.ofSeconds(10);

  private LivePasses() {}

  /** Returns whether one more live pass is likely to shorten the last one. */
  public static boolean shouldGoOn(List<PassResult> done) {
    if (done.isEmpty()) {
      return true;
    }
    PassResult latest = done.get(done.size() - 1);
    boolean gaining =
        done.size() == 1 || latest.copiedBytes() < done.get(done.size() - 2).copiedBytes() / 2;
    return latest.incremental()
        && latest.copiedBytes() > 0
        && latest.took().compareTo(SHORT) > 0
        && gaining
        && done.size() < MOST;
  }
}
