package io.davit.core.kubernetes;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.controller.ClaimEventWriter;
import io.davit.core.internal.nodecalls.NodeCallServer;
import java.util.Map;
import java.util.Optional;

/**
 * What the agent of one node asks of its cluster, and does for it. A volume's name is that of its
 * PersistentVolume. Thread-safe.
 *
 * @see KubernetesCluster#node
 */
public final class ClusterNode {
  private final KubernetesCluster cluster;
  private final ClusterApi api;
  private final String name;
  private final String davitNamespace;
  private final ClaimEventWriter writer;

  ClusterNode(KubernetesCluster cluster, ClusterApi api, String name, String davitNamespace) {
    this.cluster = cluster;
    this.api = api;
    this.name = name;
    this.davitNamespace = davitNamespace;
    writer = new ClaimEventWriter(api);
  }

  public String name() {
    return name;
  }

  /** Returns the claim that a volume is bound to. */
  public Optional<ObjectRef> claimOf(String volume) {
    return writer.claimOf(volume);
  }

  /** Returns the names of a namespace's pods here, by UID. It needs the right to list pods. */
  public Map<String, String> podNames(String namespace) {
    return writer.podNames(namespace, name);
  }

  /**
   * Returns whether a volume's VolumeAttachment to this node is attached, and is to stay so. That
   * is what {@link io.davit.core.Node#repair} asks.
   */
  public boolean isAttached(Volume volume) {
    return writer.isAttached(volume, name);
  }

  /**
   * Puts a Warning event on a volume's claim, or on the volume if it has none. It needs the rights
   * to create and patch events. A repeated event raises a count, and one that the API server
   * refuses is dropped.
   */
  public void warn(String volume, String reason, String message) {
    writer.write(volume, "Warning", reason, message);
  }

  /** Like {@link #warn}, with a Normal event. */
  public void note(String volume, String reason, String message) {
    writer.write(volume, "Normal", reason, message);
  }

  /**
   * Starts to run, in the background, the calls that the controller sends to this node. It needs
   * only to list and watch NodeCalls and to patch their status, and waits for an API server that is
   * down.
   *
   * @param runtime the plugins and the home that also serve the node's mounts
   * @throws io.davit.api.StorageException {@link ErrorKind#INVALID} unless {@link
   *     KubernetesCluster#withDavitNamespace} has said where the calls are. Whoever can write there
   *     commands this node, so it is never guessed.
   */
  public NodeCallService serveCalls(DavitBuilder runtime) {
    if (davitNamespace.isEmpty()) {
      throw ErrorKind.INVALID.error(
          "node %s cannot serve calls until withDavitNamespace names the controller's namespace",
          name);
    }
    NodeCallServer server =
        new NodeCallServer(api, cluster.withStoreAndClient(runtime), davitNamespace, name);
    server.start();
    return new NodeCallService(server);
  }
}
