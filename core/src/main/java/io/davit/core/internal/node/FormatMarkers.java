package io.davit.core.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Remembers which volumes this node has seen a file system on.
 *
 * <p>{@code HOME/formatted/PLUGIN/KEY} holds one word, and is all that release 0.1.0 wrote. Beside
 * it, {@code KEY.json} holds the volume's attributes, by which a later volume with the same handle
 * is known to be another.
 *
 * <p>Deleting a volume removes its marker, but a node agent never hears of a delete. So of the
 * volumes that a client stages step by step, only the most recently used are remembered.
 */
final class FormatMarkers {
  static final int KEPT_FOR_CLIENTS = 1000;

  private static final String BEGUN = "formatting";
  private static final String SEEN = "formatted";
  private static final String DETAILS = ".json";

  private final Path folder;
  private final NodeRecords records;

  /**
   * What is known of one volume.
   *
   * @param begun whether a mkfs was started and not seen to finish
   * @param leftover a digest of what that mkfs left on the device, if it was seen to fail
   */
  record History(boolean formatted, boolean begun, Optional<String> leftover) {}

  FormatMarkers(Path home, NodeRecords records) {
    folder = home.resolve("formatted");
    this.records = records;
  }

  Path file(String pluginId, Volume volume) {
    return folder.resolve(pluginId).resolve(PluginCall.volumeKey(volume.handle()));
  }

  History read(NodeRecord record) {
    Path marker = file(record.pluginId, record.volume);
    Optional<JsonNode> details = details(marker);
    String word =
        details.filter(json -> isOfAnother(json, record.volume)).isPresent()
            ? ""
            : PrivateFiles.readText(marker).orElse("");
    return new History(
        word.equals(SEEN),
        word.equals(BEGUN),
        details.map(json -> json.path("leftover").textValue()));
  }

  void noteBegun(NodeRecord record, Optional<String> leftover) {
    write(record, BEGUN, leftover);
  }

  void noteFormatted(NodeRecord record) {
    write(record, SEEN, Optional.empty());
  }

  void remove(String pluginId, Volume volume) {
    remove(file(pluginId, volume));
  }

  /**
   * Removes the marker that a new volume would take for its own. One with other attributes stays,
   * since its volume may live on, on another server.
   */
  void removeStale(String pluginId, Volume created) {
    Path marker = file(pluginId, created);
    if (details(marker).filter(json -> isOfAnother(json, created)).isEmpty()) {
      remove(marker);
    }
  }

  private void write(NodeRecord record, String word, Optional<String> leftover) {
    Path marker = file(record.pluginId, record.volume);
    Optional<String> old = PrivateFiles.readText(marker);
    // Write the marker before its details. In the other order, a crash could leave a new volume's
    // attributes beside the marker of an earlier volume with the same handle.
    if (!old.equals(Optional.of(word))) {
      PrivateFiles.write(marker, word.getBytes(UTF_8));
    }
    boolean forClient = !record.stagingPath.startsWith(records.stagingRoot());
    ObjectNode json = JsonFiles.create().put("forClient", forClient);
    JsonFiles.put(json, "attributes", record.volume.attributes());
    leftover.ifPresent(digest -> json.put("leftover", digest));
    if (!details(marker).equals(Optional.of(json))) {
      JsonFiles.write(detailsFile(marker), json);
    }
    if (forClient) {
      marker.toFile().setLastModified(System.currentTimeMillis());
      if (old.isEmpty()) {
        prune(record.pluginId);
      }
    }
  }

  private void prune(String pluginId) {
    List<Path> markers =
        PrivateFiles.list(folder.resolve(pluginId)).stream()
            .filter(file -> !file.toString().endsWith(DETAILS))
            .toList();
    if (markers.size() <= KEPT_FOR_CLIENTS) {
      return;
    }
    Set<Path> staged =
        records.all().stream()
            .map(record -> file(record.pluginId, record.volume))
            .collect(Collectors.toSet());
    markers.stream()
        .filter(
            marker ->
                details(marker).filter(json -> json.path("forClient").asBoolean()).isPresent())
        .map(marker -> Map.entry(marker, marker.toFile().lastModified()))
        .sorted(Map.Entry.<Path, Long>comparingByValue().reversed())
        .skip(KEPT_FOR_CLIENTS)
        .map(Map.Entry::getKey)
        .filter(marker -> !staged.contains(marker))
        .forEach(FormatMarkers::remove);
  }

  private static boolean isOfAnother(JsonNode details, Volume volume) {
    return JsonFiles.map(details.path("attributes")).entrySet().stream()
        .anyMatch(
            then ->
                !volume
                    .attributes()
                    .getOrDefault(then.getKey(), then.getValue())
                    .equals(then.getValue()));
  }

  // Without its details, a marker protects every volume of its handle.
  private static Optional<JsonNode> details(Path marker) {
    try {
      return JsonFiles.read(detailsFile(marker));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.FAILED) {
        throw e;
      }
      return Optional.empty();
    }
  }

  private static void remove(Path marker) {
    PrivateFiles.delete(marker);
    PrivateFiles.delete(detailsFile(marker));
  }

  private static Path detailsFile(Path marker) {
    return marker.resolveSibling(PrivateFiles.name(marker) + DETAILS);
  }
}
