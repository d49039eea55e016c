package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * All that stands between the whole cluster and a Kubernetes without the driver, whichever volumes
 * are selected.
 *
 * @param nodesLackingDriver by node, the volumes that its pods use
 * @param blockers a phrase for each kind of thing that is left; none means that it is safe
 */
public record CutOver(
    Map<String, List<String>> nodesLackingDriver,
    List<InlineVolume> inlineVolumes,
    List<ClassChange> classes,
    List<InTreeMount> mounts,
    List<String> warnings,
    List<String> blockers) {

  /**
   * A source that is written in a workload, which only its owner can replace.
   *
   * @param workload {@code KIND NAMESPACE/NAME}
   * @param volume its name in the workload
   * @param database whether the storage's own management service runs on it
   * @param replacement the volume and the claim to create; empty if there is a problem
   * @param selected whether the options select it
   */
  public record InlineVolume(
      String workload,
      String volume,
      boolean database,
      String volumeName,
      String claimName,
      List<ObjectNode> replacement,
      Optional<String> problem,
      boolean selected) {}

  /** A class that names the removed driver, and the same class for the plugin. */
  public record ClassChange(
      String name,
      boolean isDefault,
      ObjectNode replacement,
      List<String> notes,
      boolean selected) {}

  /** A mount that kubelet made itself, and that lasts as long as its pod. */
  public record InTreeMount(String pod, String node, String volume) {}

  public boolean isSafe() {
    return blockers.isEmpty();
  }
}
