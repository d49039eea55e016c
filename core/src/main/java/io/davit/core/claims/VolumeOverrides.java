package io.davit.core.claims;

/**
 * Changes what volumes and their snapshots have recorded, as when a server has a new address. It
 * writes {@linkplain io.davit.api.Volume#OVERRIDE_PREFIX overrides}, and never changes a back end
 * or a class. Davit implements this interface, which may gain default methods.
 */
public interface VolumeOverrides {
  /**
   * Returns what {@link #apply} would do, and changes nothing.
   *
   * @throws InputException if a name or a value is refused
   */
  OverridePlan plan(OverrideRequest request);

  /**
   * Plans, carries the plan out and returns it. Repeating it finishes what a failure cut short.
   *
   * @throws InputException if a name or a value is refused; nothing has changed
   */
  OverridePlan apply(OverrideRequest request);
}
