package io.davit.core.internal.lifecycle;

/** Which volumes an installation may grow. */
public final class GrowthRules {
  private GrowthRules() {}

  /**
   * A volume from another provisioner must be grown by that provisioner, or the two would disagree
   * about its size. A hand-written volume has no such owner.
   */
  public static boolean mayGrow(boolean owned, boolean handWritten, boolean classAllowsGrowth) {
    return owned || (handWritten && classAllowsGrowth);
  }
}
