package io.davit.core.internal.lifecycle;

/** Which volumes an installation may grow. */
public final class GrowthRules {
  private GrowthRules() {}

  /**
   * A volume that another provisioner made is that one's to grow, or the two would disagree about
   * its size. One that was written by hand has no such owner.
   */
  public static boolean mayGrow(boolean owned, boolean handWritten, boolean classAllowsGrowth) {
    return owned || (handWritten && classAllowsGrowth);
  }
}
