package io.davit.csi;

import io.davit.api.Volume;
import io.davit.core.kubernetes.KubernetesCluster;
import java.util.Optional;

/** Finds a volume's full record, which has what no CSI call carries: its overrides above all. */
@FunctionalInterface
public interface VolumeLookup {
  VolumeLookup NONE = told -> Optional.empty();

  /** Looks among a cluster's PersistentVolumes, which kubelet does not name when it stages one. */
  static VolumeLookup in(KubernetesCluster cluster) {
    return told -> cluster.recordOf(told, known -> VolumeContext.describes(told, known));
  }

  /**
   * Finds the record of a volume as a CSI request describes it. Throws, rather than returning
   * empty, if the look-up itself fails or the record is that of other data.
   */
  Optional<Volume> find(Volume told);
}
