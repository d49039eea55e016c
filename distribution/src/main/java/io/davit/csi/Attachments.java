package io.davit.csi;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.NodeId;
import io.davit.core.Volumes;
import io.davit.core.internal.lifecycle.FailureRules;
import io.davit.core.internal.volumes.AttachmentRecords;
import java.util.List;
import java.util.Map;

/**
 * Attaches volumes for CSI clients, to one node at a time unless all share. The caller lets one
 * call at a time reach a volume.
 */
final class Attachments {
  private final AttachmentRecords records;

  Attachments(Driver driver) {
    records = new AttachmentRecords(driver.runtime().home(), driver.id());
  }

  List<String> nodesOf(Volume volume) {
    return records.nodesOf(volume.handle());
  }

  Map<String, String> attach(
      Volumes runtime, Volume volume, NodeId node, Access access, boolean readOnly) {
    AttachmentRecords.Access wanted = new AttachmentRecords.Access(readOnly, access.spansNodes());
    Map<String, AttachmentRecords.Access> nodes = records.read(volume.handle());
    AttachmentRecords.Access before = nodes.put(node.toString(), wanted);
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
      return runtime.attach(volume, node, readOnly);
    } catch (StorageException failure) {
      if (before == null && !FailureRules.mayStillHappen(failure.kind())) {
        records.remove(volume.handle(), node);
      }
      throw failure;
    }
  }
}
