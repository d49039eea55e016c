package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.NodeAffinity;
import io.davit.core.internal.objects.NodeFacts;
import java.util.Optional;

/**
 * Ties a new volume to the one node that can reach it. Kubernetes matches a volume's affinity
 * against labels only, and a node's hostname label need not be its name.
 */
record VolumeAffinity(ReconcileContext context, EventRecorder.Subject claim) {
  void tie(ObjectNode object, Volume volume) {
    if (NodeAffinity.needsHostname(volume)) {
      String node = volume.node().orElseThrow();
      NodeAffinity.write(object, volume, hostnameOf(node).orElse(node));
    }
  }

  private Optional<String> hostnameOf(String nodeName) {
    try {
      Optional<String> label =
          context
              .read(ApiResource.NODE, nodeName)
              .flatMap(node -> Meta.label(node, NodeFacts.HOSTNAME_LABEL));
      if (label.isEmpty()) {
        warnOfGuess(nodeName, "the cluster has no such node with that label");
      }
      return label;
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED) {
        throw e;
      }
      warnOfGuess(nodeName, "the controller's ClusterRole lacks \"get\" on \"nodes\"");
      return Optional.empty();
    }
  }

  private void warnOfGuess(String nodeName, String why) {
    context
        .events()
        .warn(
            claim,
            "NodeLabelUnknown",
            "the volume works only if node %s has its name as its label %s, which is not known, since %s"
                .formatted(nodeName, NodeFacts.HOSTNAME_LABEL, why));
  }
}
