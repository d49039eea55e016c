package io.davit.core.kubernetes;

/**
 * What a migration or a rollback is to do, as of one look at the cluster. Davit implements this
 * interface, which may gain default methods.
 */
public interface MigrationPlan {
  /** Returns what {@link #apply} would do. */
  MigrationReport report();

  /** Like {@link #apply(Progress)}, telling nobody. */
  default MigrationReport apply() {
    return apply((volume, count, total) -> {});
  }

  /**
   * Replaces the volumes' objects one at a time, and stops at the first failure. A volume that
   * fails is in the report and is not thrown. Its claim may then be Lost until a new plan is
   * applied.
   *
   * @throws IllegalStateException if this plan has been applied before, and so is out of date
   */
  MigrationReport apply(Progress progress);

  /**
   * Has {@link #apply} finish the volume that it is at, and start no other. Any thread may call
   * this.
   */
  void stop();

  /** Hears of each volume that a run has dealt with, on the thread that applies the plan. */
  @FunctionalInterface
  interface Progress {
    /** Tells of the volume that is number {@code count} of {@code total}, counting from 1. */
    void ended(VolumePlan volume, int count, int total);
  }
}
