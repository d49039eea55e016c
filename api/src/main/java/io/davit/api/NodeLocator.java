package io.davit.api;

/**
 * Says where this node is, for a back end that only some nodes can reach. A plugin that is
 * {@linkplain PluginInfo.Builder#nodeLocal node-local} needs none.
 */
public interface NodeLocator {
  /**
   * Returns this node's place, which must never change: kubelet makes node labels of it, and
   * refuses a driver that contradicts a label.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE}, or any other kind, if the place is not
   *     known. The driver is then not registered on this node, and Davit asks again.
   */
  Topology locateNode(Request request);
}
