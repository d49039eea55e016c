package io.davit.core.internal.support;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import java.time.Instant;
import java.time.format.DateTimeParseException;

/** A snapshot as JSON, with a version of its own. Every store keeps this form. */
public final class SnapshotJson {
  private static final int VERSION = 1;
  private static final ObjectMapper JSON = new ObjectMapper();

  private SnapshotJson() {}

  public static ObjectNode write(Snapshot snapshot) {
    ObjectNode json =
        JSON.createObjectNode()
            .put("version", VERSION)
            .put("handle", snapshot.handle())
            .put("name", snapshot.name())
            .put("takenAt", snapshot.takenAt().toString())
            .put("sizeBytes", snapshot.sizeBytes());
    JsonFiles.put(json, "attributes", snapshot.attributes());
    VolumeJson.write(snapshot.source(), json.putObject("source"));
    return json;
  }

  public static Snapshot fromText(String text) {
    try {
      return read(JSON.readTree(text));
    } catch (JsonProcessingException e) {
      throw ErrorKind.INVALID.error("the record of a snapshot is not JSON");
    }
  }

  public static Snapshot read(JsonNode json) {
    try {
      if (json.path("version").asInt() > VERSION) {
        throw ErrorKind.UNSUPPORTED.error("a newer Davit wrote it: upgrade");
      }
      return Snapshot.builder(
              json.path("handle").asText(),
              VolumeJson.read(json.path("source")),
              Instant.parse(json.path("takenAt").asText()))
          .name(json.path("name").asText())
          .sizeBytes(json.path("sizeBytes").asLong())
          .attributes(JsonFiles.map(json.path("attributes")))
          .build();
    } catch (DateTimeParseException e) {
      throw ErrorKind.INVALID.error("the record of a snapshot has no time in \"takenAt\"");
    } catch (StorageException e) {
      throw e.in("cannot read the record of a snapshot");
    }
  }
}
