package io.davit.core.internal.node;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.support.JsonFiles;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.VolumeJson;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stores node records as {@code HOME/node/PLUGIN/KEY.json}, with a link to the record for each of
 * its targets in {@code HOME/targets}. They hold no secret value.
 */
final class NodeRecords {
  private static final Logger LOG = LoggerFactory.getLogger(NodeRecords.class);

  /** The format of a record with several staging paths, of which 0.1.0 would see only one. */
  private static final int SEVERAL_PATHS = 2;

  private final Path home;

  /** Each is logged once, though the mounts are checked every few seconds. */
  private final Set<Path> damaged = ConcurrentHashMap.newKeySet();

  NodeRecords(Path home) {
    this.home = home;
  }

  /** Returns where the runtime stages a volume when the caller does not say. */
  Path ownStagingPath(String pluginId, String handle) {
    return stagingRoot().resolve(pluginId).resolve(PluginCall.volumeKey(handle));
  }

  Path stagingRoot() {
    return home.resolve("staging");
  }

  Optional<NodeRecord> find(String pluginId, String handle) {
    return read(file(pluginId, handle));
  }

  List<NodeRecord> all() {
    return PrivateFiles.list(home.resolve("node")).stream()
        .flatMap(folder -> PrivateFiles.list(folder).stream())
        .flatMap(file -> read(file).stream())
        .toList();
  }

  /** Writes a record, unless it is stored just so. */
  void save(NodeRecord record) {
    ObjectNode json =
        JsonFiles.create()
            .put("plugin", record.pluginId)
            .put("stagingPath", record.stagingPath.toString())
            .put("attachedByUs", record.attachedByUs)
            .put("stagedReadOnly", record.stagedReadOnly);
    if (!record.otherStagingPaths.isEmpty()) {
      json.put("version", SEVERAL_PATHS);
      record.otherStagingPaths.stream()
          .map(Path::toString)
          .forEach(json.putArray("otherStagingPaths")::add);
    }
    record.fsGroup.ifPresent(group -> json.put("fsGroup", group));
    record.device.ifPresent(path -> json.put("device", path.toString()));
    record.deviceIdentity.ifPresent(identity -> json.put("deviceIdentity", identity));
    if (record.deviceShared) {
      json.put("deviceShared", true);
    }
    if (record.deviceProtected) {
      json.put("deviceProtected", true);
    }
    record.linkedDirectory.ifPresent(path -> json.put("linkedDirectory", path.toString()));
    record
        .headedFor
        .filter(path -> record.bound.isEmpty())
        .ifPresent(path -> json.put("headedFor", path.toString()));
    JsonFiles.put(json, "attachment", record.attachment);
    record.origins.forEach(json.putArray("origins")::add);
    record.awaitingRebind.stream()
        .map(Path::toString)
        .forEach(json.putArray("awaitingRebind")::add);
    ObjectNode targets = json.putObject("targets");
    record.bound.forEach(
        (path, readOnly) -> {
          ObjectNode target = targets.putObject(path.toString()).put("readOnly", readOnly);
          Optional.ofNullable(record.mountedAs.get(path))
              .ifPresent(name -> target.put("volume", name));
          record
              .flags
              .getOrDefault(path, List.of())
              .forEach(flag -> target.withArrayProperty("flags").add(flag));
        });
    VolumeJson.write(record.volume, json.putObject("volume"));
    Path file = file(record.pluginId, record.volume.handle());
    // Each write waits twice for the disk.
    if (!PrivateFiles.readText(file).equals(Optional.of(json.toPrettyString()))) {
      JsonFiles.write(file, json);
    }
  }

  /** Saves a record unless the disk is full, which must not keep a volume from being unmounted. */
  void saveIfRoom(NodeRecord record) {
    try {
      save(record);
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.NO_ROOM) {
        throw e;
      }
    }
  }

  /** Saves that a record's volume has grown. A size that is no larger changes nothing. */
  void noteSize(NodeRecord record, long sizeBytes) {
    if (sizeBytes > record.volume.sizeBytes()) {
      record.volume = record.volume.toBuilder().sizeBytes(sizeBytes).build();
      saveIfRoom(record);
    }
  }

  /** Returns the record that has a target, without reading the others. */
  Optional<NodeRecord> holding(Path target) {
    return MountPoints.linkTarget(claimFile(target))
        .flatMap(link -> read(claimFile(target).resolveSibling(link).normalize()))
        .filter(record -> record.bound.containsKey(target));
  }

  /** Takes a target from whichever record had it. The caller holds the target's lock. */
  void claim(Path target, NodeRecord record) {
    Path link = claimFile(target);
    PrivateFiles.createDirectories(requireNonNull(link.getParent()));
    PrivateFiles.delete(link);
    MountPoints.link(link, claimOf(record));
  }

  void unclaim(Path target, NodeRecord record) {
    if (!hasLost(record, target)) {
      unclaim(target);
    }
  }

  void unclaim(Path target) {
    PrivateFiles.delete(claimFile(target));
  }

  void remove(NodeRecord record) {
    PrivateFiles.delete(file(record.pluginId, record.volume.handle()));
    record.targets().forEach(target -> unclaim(target, record));
  }

  private Path file(String pluginId, String handle) {
    return home.resolve("node").resolve(pluginId).resolve(PluginCall.volumeKey(handle) + ".json");
  }

  private Path claimFile(Path target) {
    return home.resolve("targets").resolve(Names.digest(target.toString(), 32));
  }

  // After a reboot several records may name one path. The volume that took it last has it.
  private boolean hasLost(NodeRecord record, Path target) {
    return !MountPoints.linkTarget(claimFile(target)).equals(Optional.of(claimOf(record)));
  }

  private Path claimOf(NodeRecord record) {
    return Path.of("..").resolve(home.relativize(file(record.pluginId, record.volume.handle())));
  }

  // A damaged record counts as lost, which teardown can work without.
  private Optional<NodeRecord> read(Path file) {
    try {
      return JsonFiles.read(file, SEVERAL_PATHS).map(this::readRecord);
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.UNSUPPORTED || e.getCause() != null) {
        throw e;
      }
      if (damaged.add(file)) {
        LOG.warn("ignoring {}: {}", file, e.getMessage());
      }
      return Optional.empty();
    }
  }

  private NodeRecord readRecord(JsonNode json) {
    NodeRecord record =
        new NodeRecord(
            json.path("plugin").asText(),
            VolumeJson.read(json.path("volume")),
            Path.of(json.path("stagingPath").asText()));
    JsonFiles.list(json.path("otherStagingPaths")).stream()
        .map(Path::of)
        .forEach(record.otherStagingPaths::add);
    record.attachedByUs = json.path("attachedByUs").asBoolean();
    record.stagedReadOnly = json.path("stagedReadOnly").asBoolean();
    record.fsGroup =
        json.has("fsGroup") ? OptionalInt.of(json.path("fsGroup").asInt()) : OptionalInt.empty();
    record.device = Optional.ofNullable(json.path("device").textValue()).map(Path::of);
    record.deviceIdentity = Optional.ofNullable(json.path("deviceIdentity").textValue());
    record.deviceShared = json.path("deviceShared").asBoolean();
    record.deviceProtected = json.path("deviceProtected").asBoolean();
    record.linkedDirectory =
        Optional.ofNullable(json.path("linkedDirectory").textValue()).map(Path::of);
    record.headedFor = Optional.ofNullable(json.path("headedFor").textValue()).map(Path::of);
    record.attachment = JsonFiles.map(json.path("attachment"));
    json.path("targets")
        .properties()
        .forEach(
            target -> {
              Path path = Path.of(target.getKey());
              record.bound.put(path, target.getValue().path("readOnly").asBoolean());
              if (target.getValue().has("volume")) {
                record.mountedAs.put(path, target.getValue().path("volume").asText());
              }
              if (target.getValue().has("flags")) {
                record.flags.put(path, JsonFiles.list(target.getValue().path("flags")));
              }
            });
    record.bound.keySet().removeIf(target -> hasLost(record, target));
    record.origins.addAll(JsonFiles.list(json.path("origins")));
    JsonFiles.list(json.path("awaitingRebind")).stream()
        .map(Path::of)
        .filter(record.bound::containsKey)
        .forEach(record.awaitingRebind::add);
    return record;
  }
}
