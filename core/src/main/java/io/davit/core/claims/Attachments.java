package io.davit.core.claims;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.NodeId;
import io.davit.core.Volumes;
import java.util.List;
import java.util.Map;

/**
 * Attaches volumes to nodes, as {@link Volumes#attach} does, and records it in the home. The record
 * keeps a second node out, and keeps an attached volume from being deleted.
 *
 * <p>Davit implements this interface, which may gain default methods.
 */
public interface Attachments {
  /** Whether other nodes may have a volume at the same time. */
  enum Sharing {
    EXCLUSIVE,
    /** They may, if all of them share it. */
    SHARED
  }

  /**
   * Lets a node in, and returns what staging there needs. Another node in the way is {@link
   * ErrorKind#IN_USE}, and this node with other settings is {@link ErrorKind#ALREADY_EXISTS}. If a
   * failed call may still take effect, the node stays on record until it is detached.
   */
  Map<String, String> attach(Volume volume, NodeId node, boolean readOnly, Sharing sharing);

  /** Shuts out a node that has let go of the volume, and takes it off the record. */
  void detach(Volume volume, NodeId node);

  /** Returns the nodes on record for a volume. */
  List<NodeId> nodesOf(Volume volume);
}
