package io.davit.core.kubernetes;

import io.davit.core.internal.nodecalls.NodeCallServer;

/**
 * Runs the calls of node-local plugins that a controller sends to one node.
 *
 * @see ClusterNode#serveCalls
 * @see KubernetesController.Builder#nodeCalls
 */
public final class NodeCallService implements AutoCloseable {
  private final NodeCallServer server;

  NodeCallService(NodeCallServer server) {
    this.server = server;
  }

  /** Interrupts the calls under way, which the controller then repeats or abandons. */
  @Override
  public void close() {
    server.close();
  }
}
