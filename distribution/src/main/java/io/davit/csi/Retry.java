package io.davit.csi;

/**
 * Spaces the tries at one repair. It counts in looks, so that it follows their interval: the pause
 * doubles from one look to 24, which is two minutes by default.
 */
final class Retry {
  private static final int LONGEST_PAUSE = 24;

  /** A mount that dies again sooner than this goes on with the longer pauses. */
  private static final int CALM = 60;

  /** An event lasts an hour, so a failure that goes on is told again after half of that. */
  private static final int REMINDER = 360;

  private int pause;
  private long dueAt;
  private String told = "";
  private long toldAt;

  boolean isDue(long look) {
    return look >= dueAt;
  }

  /** Returns whether the try that is due follows another closely. */
  boolean isRepeat(long look) {
    return pause > 0 && look - dueAt < CALM;
  }

  /** Notes a try that has ended. */
  void tried(long look) {
    pause = isRepeat(look) ? Math.min(pause * 2, LONGEST_PAUSE) : 1;
    dueAt = look + pause;
  }

  /** Returns whether a failure is worth telling. */
  boolean isNews(String failure, long look) {
    if (failure.equals(told) && look - toldAt < REMINDER) {
      return false;
    }
    told = failure;
    toldAt = look;
    return true;
  }

  void forgetFailure() {
    told = "";
  }
}
