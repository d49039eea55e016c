package io.davit.csi;

import io.davit.api.Volume;
import java.util.Optional;

/** Finds a volume's full record, which has what no CSI call carries: its overrides above all. */
@FunctionalInterface
public interface VolumeLookup {
  VolumeLookup NONE = told -> Optional.empty();

  /**
   * Finds the record of a volume as a CSI request describes it. Throws, rather than returning
   * empty, if the look-up itself fails.
   */
  Optional<Volume> find(Volume told);
}
