package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.NodeId;
import io.davit.core.Volumes;
import io.davit.core.claims.Attachments;
import io.davit.core.internal.lifecycle.FailureRules;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.volumes.AttachmentRecords;
import io.davit.core.internal.volumes.AttachmentRecords.Access;
import java.util.List;
import java.util.Map;

/** Attaches a volume to one node at a time, unless all share it. */
record CatalogAttachments(CatalogVolumes volumes, Volumes view) implements Attachments {
  @Override
  public Map<String, String> attach(Volume volume, NodeId node, boolean readOnly, Sharing sharing) {
    Access wanted = new Access(readOnly, sharing == Sharing.SHARED);
    return volumes.locks().call(lockName(volume), () -> recordAndAttach(volume, node, wanted));
  }

  @Override
  public void detach(Volume volume, NodeId node) {
    volumes.locks().run(lockName(volume), () -> view.detach(volume, node));
  }

  @Override
  public List<NodeId> nodesOf(Volume volume) {
    return records(volume).nodesOf(volume.handle()).stream().map(NodeId::parse).toList();
  }

  private Map<String, String> recordAndAttach(Volume volume, NodeId node, Access wanted) {
    // Before the record is written, which would outlast a refusal for now.
    new CopyHolds(volumes.runtime().home()).admitNode(volume, wanted.readOnly());
    AttachmentRecords records = records(volume);
    Map<String, Access> nodes = records.read(volume.handle());
    Access before = nodes.put(node.toString(), wanted);
    if (before != null && !before.equals(wanted)) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s is already attached to %s, with another access mode or read-only flag",
          volume.name(), node.name());
    }
    nodes.forEach(
        (other, theirs) -> {
          if (!other.equals(node.toString()) && !(theirs.shared() && wanted.shared())) {
            throw ErrorKind.IN_USE.error(
                "volume %s is attached to the node %s", volume.name(), other);
          }
        });
    records.write(volume.handle(), nodes);
    try {
      return view.attach(volume, node, wanted.readOnly());
    } catch (StorageException failure) {
      if (before == null && !FailureRules.mayStillHappen(failure.kind())) {
        records.remove(volume.handle(), node);
      }
      throw failure;
    }
  }

  private AttachmentRecords records(Volume volume) {
    return new AttachmentRecords(volumes.runtime().home(), volumes.pluginId(volume));
  }

  private String lockName(Volume volume) {
    return lockName(volumes.pluginId(volume), volume);
  }

  static String lockName(String pluginId, Volume volume) {
    return "the attachments of " + pluginId + " volume " + volume.handle();
  }
}
