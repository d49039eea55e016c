package io.davit.csi;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.NodeId;
import io.davit.core.Volumes;
import io.davit.core.internal.calls.ErrorPolicy;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The nodes that CSI clients have attached volumes to: a file per volume, which may claim too much
 * but never too little. The caller lets one call at a time reach a volume.
 */
final class Attachments {
  private record Terms(boolean readOnly, boolean shared) {}

  private final Path folder;

  Attachments(Driver driver) {
    folder = driver.runtime().home().resolve("csi-attachments").resolve(driver.id());
  }

  Set<String> nodesOf(Volume volume) {
    return read(volume).keySet();
  }

  Map<String, String> attach(
      Volumes runtime, Volume volume, NodeId node, Access access, boolean readOnly) {
    Terms terms = new Terms(readOnly, access.spansNodes());
    Map<String, Terms> nodes = read(volume);
    Terms before = nodes.put(node.toString(), terms);
    if (before != null && !before.equals(terms)) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s is already attached to %s, with another access mode or read-only flag",
          volume.name(), node.name());
    }
    nodes.forEach(
        (other, theirs) -> {
          if (!other.equals(node.toString()) && !(theirs.shared() && terms.shared())) {
            throw ErrorKind.IN_USE.error(
                "volume %s is attached to the node %s", volume.name(), other);
          }
        });
    write(volume, nodes);
    try {
      return runtime.attach(volume, node, readOnly);
    } catch (StorageException failure) {
      if (before == null && !ErrorPolicy.mayStillHappen(failure.kind())) {
        forget(volume, node);
      }
      throw failure;
    }
  }

  void detach(Volumes runtime, Volume volume, NodeId node) {
    runtime.detach(volume, node);
    forget(volume, node);
  }

  private void forget(Volume volume, NodeId node) {
    Map<String, Terms> nodes = read(volume);
    nodes.remove(node.toString());
    write(volume, nodes);
  }

  private Map<String, Terms> read(Volume volume) {
    Map<String, Terms> nodes = new TreeMap<>();
    JsonFiles.read(file(volume))
        .ifPresent(
            json ->
                json.path("nodes")
                    .forEachEntry(
                        (node, terms) ->
                            nodes.put(
                                node,
                                new Terms(
                                    terms.path("readOnly").asBoolean(),
                                    terms.path("shared").asBoolean()))));
    return nodes;
  }

  private void write(Volume volume, Map<String, Terms> nodes) {
    if (nodes.isEmpty()) {
      PrivateFiles.delete(file(volume));
      return;
    }
    ObjectNode json = JsonFiles.create().put("handle", volume.handle());
    nodes.forEach(
        (node, terms) ->
            json.withObjectProperty("nodes")
                .putObject(node)
                .put("readOnly", terms.readOnly())
                .put("shared", terms.shared()));
    JsonFiles.write(file(volume), json);
  }

  private Path file(Volume volume) {
    return folder.resolve(Names.digest(volume.handle(), 32) + ".json");
  }
}
