package io.davit.core.internal.volumes;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Names;
import io.davit.core.NodeId;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The nodes that CSI clients have attached one plugin's volumes to: a file for each volume, which
 * is written before an attach and cleared after a detach.
 */
public final class AttachmentRecords {
  /** How a node was let in. A shared volume may be attached to other nodes too. */
  public record Access(boolean readOnly, boolean shared) {}

  private final Path folder;

  public AttachmentRecords(Path home, String pluginId) {
    folder = home.resolve("csi-attachments").resolve(pluginId);
  }

  public List<String> nodesOf(String handle) {
    return List.copyOf(read(handle).keySet());
  }

  /** Returns a map that can be changed and written back, by the nodes' ids. */
  public Map<String, Access> read(String handle) {
    Map<String, Access> nodes = new TreeMap<>();
    JsonFiles.read(file(handle))
        .ifPresent(
            json ->
                json.path("nodes")
                    .forEachEntry(
                        (node, access) ->
                            nodes.put(
                                node,
                                new Access(
                                    access.path("readOnly").asBoolean(),
                                    access.path("shared").asBoolean()))));
    return nodes;
  }

  public void write(String handle, Map<String, Access> nodes) {
    if (nodes.isEmpty()) {
      PrivateFiles.delete(file(handle));
      return;
    }
    ObjectNode json = JsonFiles.create().put("handle", handle);
    nodes.forEach(
        (node, access) ->
            json.withObjectProperty("nodes")
                .putObject(node)
                .put("readOnly", access.readOnly())
                .put("shared", access.shared()));
    JsonFiles.write(file(handle), json);
  }

  /** Drops a node. One that is given without an identity stands for any of its name. */
  public void remove(String handle, NodeId node) {
    Map<String, Access> nodes = read(handle);
    if (nodes
        .keySet()
        .removeIf(
            id ->
                id.equals(node.toString())
                    || (node.identity().isEmpty()
                        && NodeId.parse(id).name().equals(node.name())))) {
      write(handle, nodes);
    }
  }

  private Path file(String handle) {
    return folder.resolve(Names.digest(handle, 32) + ".json");
  }
}
