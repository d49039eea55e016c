package io.davit.csi;

import io.davit.api.StorageException;
import io.davit.core.Capability;
import io.davit.core.NodeId;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The id under which a client knows this node. */
final class NodeIdentity {
  private static final Logger LOG = LoggerFactory.getLogger(NodeIdentity.class);
  private static final Duration LIMIT = Duration.ofSeconds(30);

  private final Driver driver;
  private volatile boolean toldWithoutIdentity;

  NodeIdentity(Driver driver) {
    this.driver = driver;
  }

  /** A node without, say, an iSCSI initiator still has an id, so that the driver can register. */
  NodeId tell() {
    try {
      NodeId id = read();
      toldWithoutIdentity = driver.can(Capability.ATTACH) && id.identity().isEmpty();
      return id;
    } catch (StorageException e) {
      LOG.warn("{}: nothing can be attached to this node yet: {}", driver.name(), e.getMessage());
      toldWithoutIdentity = true;
      return NodeId.of(driver.runtime().nodeName());
    }
  }

  /** Returns true, once, when the node has the identity that it lacked when it was last asked. */
  boolean wasGained() {
    try {
      boolean gained = toldWithoutIdentity && read().identity().isPresent();
      if (gained) {
        toldWithoutIdentity = false;
      }
      return gained;
    } catch (StorageException stillNone) {
      return false;
    }
  }

  private NodeId read() {
    return driver.runtime().withTimeout(LIMIT).node().id(driver.id());
  }
}
