package io.davit.api;

/** The group ids from {@link #min} to {@link #max}, both included. */
public final class GroupIdRange {
  private final int min;
  private final int max;

  private GroupIdRange(int min, int max) {
    this.min = min;
    this.max = max;
  }

  public static GroupIdRange of(int min, int max) {
    if (min < 0 || min > max) {
      throw ErrorKind.INVALID.error("%d..%d is not a range of group ids", min, max);
    }
    return new GroupIdRange(min, max);
  }

  public int min() {
    return min;
  }

  public int max() {
    return max;
  }

  @Override
  public String toString() {
    return min + ".." + max;
  }
}
