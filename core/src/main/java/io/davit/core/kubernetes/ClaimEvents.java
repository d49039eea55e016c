package io.davit.core.kubernetes;

import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.internal.controller.ClaimEventWriter;
import java.util.Map;
import java.util.Optional;

/**
 * Lets a node tell the owners of its volumes what has happened there. Each method asks the API
 * server. A volume's name is that of its PersistentVolume. Thread-safe.
 *
 * @see KubernetesCluster#claimEvents
 */
public final class ClaimEvents {
  private final ClaimEventWriter writer;

  ClaimEvents(ClaimEventWriter writer) {
    this.writer = writer;
  }

  /** Returns the claim that a volume is bound to. */
  public Optional<ObjectRef> claimOf(String volume) {
    return writer.claimOf(volume);
  }

  /** Returns the names of a namespace's pods on a node, by UID. It needs the right to list pods. */
  public Map<String, String> podNames(String namespace, String node) {
    return writer.podNames(namespace, node);
  }

  /** Returns whether a volume's VolumeAttachment to a node is attached, and is to stay so. */
  public boolean isAttached(Volume volume, String node) {
    return writer.isAttached(volume, node);
  }

  /**
   * Puts a Warning event on a volume's claim, or on the volume if it has none. A repeated event
   * raises a count, and one that the API server refuses is dropped.
   */
  public void warn(String volume, String reason, String message) {
    writer.write(volume, "Warning", reason, message);
  }

  /** Like {@link #warn}, with a Normal event. */
  public void note(String volume, String reason, String message) {
    writer.write(volume, "Normal", reason, message);
  }
}
