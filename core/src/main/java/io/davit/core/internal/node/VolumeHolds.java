package io.davit.core.internal.node;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.MountOptions;
import io.davit.core.internal.calls.ReadOnly;
import io.davit.core.internal.node.CopyHolds.Against;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;

/** The {@link CopyHolds} on one volume, by file. They are read once, under the volume's lock. */
record VolumeHolds(Path folder, Volume volume, NavigableMap<Path, JsonNode> holds) {
  void refuseUser(Optional<Path> target) {
    for (Map.Entry<Path, JsonNode> hold : against(Against.USING)) {
      String but = hold.getValue().path("but").asText();
      if (target.filter(path -> path.toString().startsWith(but)).isEmpty()) {
        throw ErrorKind.BUSY.error(
            "volume %s takes no new users during %s", volume.name(), copyOf(hold));
      }
    }
  }

  /** Fails if a mount would write a volume that must not be written, and else notes a writer. */
  void admit(NodeRecord record, MountOptions options) {
    if (options.readOnly() || ReadOnly.isReadOnly(record.volume)) {
      return;
    }
    List<Map.Entry<Path, JsonNode>> copies = against(Against.WRITING);
    if (!copies.isEmpty()) {
      throw ErrorKind.BUSY
          .error(
              "volume %s cannot be written while it is copied to %s: let that finish, or delete it",
              volume.name(), copyOf(copies.get(0)))
          .withDetail("if that copy is on no record any more, remove " + copies.get(0).getKey());
    }
    noteWriter();
  }

  void noteWriter() {
    for (Map.Entry<Path, JsonNode> hold : against(Against.UNSEEN_WRITING)) {
      PrivateFiles.delete(hold.getKey());
      try {
        // A hold that came back after a power cut would vouch for a volume that was written.
        PrivateFiles.sync(folder);
      } catch (IOException e) {
        throw PrivateFiles.failure("sync", folder, e);
      }
    }
  }

  private List<Map.Entry<Path, JsonNode>> against(Against what) {
    return holds.entrySet().stream().filter(hold -> what.isIn(hold.getValue())).toList();
  }

  private static String copyOf(Map.Entry<Path, JsonNode> hold) {
    return hold.getValue().path("copy").asText();
  }
}
