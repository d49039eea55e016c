package io.davit.plugins.iscsi.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * What the target host keeps about a snapshot, as lines of {@code KEY VALUE}. Its format is one
 * that no volume's record has.
 *
 * @param sourceId the id of the volume that it was taken of
 * @param wwid that volume's
 */
record SnapshotRecord(
    String sourceId,
    String wwid,
    long sizeBytes,
    VolumeMode mode,
    Optional<String> fsType,
    Instant takenAt) {
  private static final String FORMAT = "snapshot-1";

  static SnapshotRecord parse(String id, String text) {
    Map<String, String> values = new HashMap<>();
    for (String line : text.lines().toList()) {
      String[] words = line.split(" ", -1);
      if (words.length != 2 || values.put(words[0], words[1]) != null) {
        throw VolumeRecord.unreadable(id);
      }
    }
    if (!FORMAT.equals(values.get("format")) || !values.containsKey("wwid")) {
      throw VolumeRecord.unreadable(id);
    }
    try {
      return new SnapshotRecord(
          PoolVolume.idOf(values.getOrDefault("source", "")),
          values.getOrDefault("wwid", ""),
          Long.parseLong(values.getOrDefault("size", "")),
          VolumeMode.valueOf(values.getOrDefault("mode", "")),
          Optional.ofNullable(values.get("fsType")).map(type -> URLDecoder.decode(type, UTF_8)),
          Instant.parse(values.getOrDefault("taken", "")));
    } catch (StorageException | IllegalArgumentException | DateTimeException e) {
      throw VolumeRecord.unreadable(id).withDetail(String.valueOf(e.getMessage()));
    }
  }

  String toText() {
    return String.join(
            "\n",
            "format " + FORMAT,
            "source " + PoolVolume.handleOf(sourceId),
            wwidLine(),
            "size " + sizeBytes,
            "mode " + mode.name(),
            "taken " + takenAt)
        + fsType.map(type -> "\nfsType " + URLEncoder.encode(type, UTF_8)).orElse("");
  }

  String wwidLine() {
    return "wwid " + wwid;
  }
}
