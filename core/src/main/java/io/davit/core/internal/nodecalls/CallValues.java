package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.ListedVolume;
import io.davit.api.Pool;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeSpecs;
import io.davit.core.internal.support.SnapshotJson;
import io.davit.core.internal.support.VolumeJson;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** The arguments and results of calls as JSON. */
final class CallValues {
  private record ReportedRoom(
      Pool pool, OptionalLong availableBytes, OptionalLong largestVolumeBytes) implements Room {}

  private CallValues() {}

  static ObjectNode about(VolumeSpec spec) {
    return Json.object().set("spec", VolumeSpecs.write(spec));
  }

  static VolumeSpec spec(JsonNode json) {
    return VolumeSpecs.read(json.path("spec"));
  }

  static ObjectNode about(Volume volume) {
    ObjectNode json = Json.object();
    VolumeJson.write(volume, json.putObject("volume"));
    return json;
  }

  static Volume volume(JsonNode json) {
    return VolumeJson.read(json.path("volume"));
  }

  static ObjectNode about(Snapshot snapshot) {
    return Json.object().set("snapshot", SnapshotJson.write(snapshot));
  }

  static Snapshot snapshot(JsonNode json) {
    return SnapshotJson.read(json.path("snapshot"));
  }

  static ObjectNode about(Expansion grown) {
    return Json.object()
        .put("sizeBytes", grown.sizeBytes())
        .put("nodeStepNeeded", grown.nodeStepNeeded());
  }

  static Expansion expansion(JsonNode json) {
    long sizeBytes = json.path("sizeBytes").asLong();
    return json.path("nodeStepNeeded").asBoolean()
        ? Expansion.pendingOnNode(sizeBytes)
        : Expansion.complete(sizeBytes);
  }

  static JsonNode writeListing(List<ListedVolume> listing) {
    ArrayNode json = Json.array(List.of());
    for (ListedVolume one : listing) {
      ObjectNode entry = json.addObject().put("handle", one.handle()).put("name", one.name());
      one.damage().ifPresent(damage -> entry.put("damage", damage));
    }
    return json;
  }

  static List<ListedVolume> listing(JsonNode json) {
    return json.valueStream()
        .map(
            entry -> {
              ListedVolume one =
                  ListedVolume.of(entry.path("handle").asText(), entry.path("name").asText());
              return Json.text(entry.path("damage")).map(one::withDamage).orElse(one);
            })
        .toList();
  }

  static JsonNode writeRooms(List<Room> rooms) {
    ArrayNode json = Json.array(List.of());
    for (Room room : rooms) {
      Pool pool = room.pool();
      ObjectNode entry = json.addObject().put("pool", pool.name()).put("thin", pool.isThin());
      Map.of(
              "totalBytes", pool.totalBytes(),
              "freeBytes", pool.freeBytes(),
              "promisedBytes", pool.promisedBytes(),
              "poolLargestBytes", pool.largestVolumeBytes(),
              "availableBytes", room.availableBytes(),
              "largestBytes", room.largestVolumeBytes())
          .forEach((name, figure) -> figure.ifPresent(bytes -> entry.put(name, bytes)));
    }
    return json;
  }

  static List<Room> rooms(JsonNode json) {
    return json.valueStream().map(CallValues::room).toList();
  }

  private static Room room(JsonNode json) {
    String name = json.path("pool").asText();
    if (name.isBlank()) {
      throw ErrorKind.FAILED.error("a node has reported a pool with no name");
    }
    Pool.Builder pool = Pool.builder(name).thin(json.path("thin").asBoolean());
    figure(json, "totalBytes").ifPresent(pool::totalBytes);
    figure(json, "freeBytes").ifPresent(pool::freeBytes);
    figure(json, "promisedBytes").ifPresent(pool::promisedBytes);
    figure(json, "poolLargestBytes").ifPresent(pool::largestVolumeBytes);
    return new ReportedRoom(
        pool.build(), figure(json, "availableBytes"), figure(json, "largestBytes"));
  }

  static OptionalLong figure(JsonNode json, String name) {
    long bytes = json.path(name).asLong(-1);
    return bytes < 0 ? OptionalLong.empty() : OptionalLong.of(bytes);
  }
}
