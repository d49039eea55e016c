package io.davit.csi;

import io.davit.api.Volume;
import java.util.Optional;

/** Finds a volume's full record, which has what no CSI call carries: its overrides above all. */
@FunctionalInterface
public interface VolumeLookup {
  VolumeLookup NONE = told -> Optional.empty();

  /**
   * Takes the volume as a request tells it. Fails if it cannot be told whether there is a record.
   */
  Optional<Volume> find(Volume told);
}
