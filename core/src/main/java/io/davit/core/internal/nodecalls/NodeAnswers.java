package io.davit.core.internal.nodecalls;

import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.objects.NodeSegment;
import io.davit.core.internal.volumes.RequestedVolume;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Takes from an agent's answer only what its node may decide. The rest comes from the request, so
 * that no node can point the controller at another driver, node or Secret.
 */
final class NodeAnswers {
  /** The annotations that Kubernetes or Davit acts on, and those of the drivers. */
  private static final Pattern RESERVED =
      Pattern.compile("([^/]*\\.)?(kubernetes\\.io|k8s\\.io|davit\\.io)/.*");

  private NodeAnswers() {}

  /** Ties a volume to a node. */
  static Volume onNode(Volume volume, String node) {
    return volume.toBuilder().node(node).accessibleFrom(List.of(NodeSegment.of(node))).build();
  }

  static Volume provisioned(Volume answer, VolumeSpec spec, String driver, String node) {
    Volume.Builder volume =
        reported(answer, driver, node)
            .name(spec.name())
            .accessModes(spec.accessModes().isEmpty() ? answer.accessModes() : spec.accessModes())
            .volumeMode(spec.volumeMode())
            .mountOptions(spec.mountOptions());
    RequestedVolume.complete(volume, spec, answer.sizeBytes());
    return onNode(volume.build(), node);
  }

  static Snapshot taken(Snapshot answer, Volume source, String name) {
    return answer.toBuilder().name(name).source(source).build();
  }

  /** Checks a snapshot that was found by its handle, whose source only the node knows. */
  static Snapshot found(Snapshot answer, String driver, String node) {
    Volume source = answer.source();
    Volume trusted =
        reported(source, driver, node).name(source.name()).volumeMode(source.volumeMode()).build();
    return answer.toBuilder().source(onNode(trusted, node)).build();
  }

  static Expansion grown(Expansion answer, long sizeBytes, String node) {
    if (answer.sizeBytes() < sizeBytes) {
      throw ErrorKind.FAILED.error("node %s has reported less than the size asked for", node);
    }
    return answer;
  }

  private static Volume.Builder reported(Volume answer, String driver, String node) {
    if (RequestedVolume.refersToOthers(answer)) {
      throw ErrorKind.UNSUPPORTED.error(
          "node %s has reported a volume that needs another plugin, a Secret or an address list of its own, which a node-local plugin cannot have",
          node);
    }
    Map<String, String> annotations = new TreeMap<>(answer.annotations());
    annotations
        .keySet()
        .removeIf(key -> RESERVED.matcher(key).matches() && !key.startsWith(driver + "/"));
    Volume.Builder volume =
        Volume.builder(driver)
            .handle(answer.handle())
            .sizeBytes(answer.sizeBytes())
            .attributes(answer.attributes())
            .annotations(annotations);
    answer.fsType().ifPresent(volume::fsType);
    return volume;
  }
}
