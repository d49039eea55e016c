package io.davit.core.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Optional;

/**
 * What a finished volume or snapshot is, as its record has it.
 *
 * @param kind {@link #DIRECTORY}, {@link #RAW} or a file system
 * @param origin empty unless it was made as a copy
 */
record LocalFacts(String name, String kind, long sizeBytes, Optional<Origin> origin) {
  static final String DIRECTORY = "directory";
  static final String RAW = "block";

  private static final int VERSION = 1;
  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * The volume or snapshot that was copied.
   *
   * @param blank whether it was an image that nothing had written to
   */
  record Origin(String handle, String name, Instant takenAt, boolean blank) {}

  static LocalFacts parse(Path file, byte[] content) {
    try {
      JsonNode json = JSON.readTree(content);
      int version = json.path("version").asInt();
      if (version > VERSION) {
        throw ErrorKind.UNSUPPORTED.error("%s was written by a newer Davit: upgrade", file);
      }
      if (version < VERSION) {
        throw new IOException("it has no version");
      }
      return new LocalFacts(
          json.path("name").asText(),
          json.path("kind").asText(),
          json.path("sizeBytes").asLong(),
          Optional.ofNullable(json.get("copyOf")).map(LocalFacts::parseOrigin));
    } catch (IOException | DateTimeParseException e) {
      throw damaged(file).withCause(e);
    }
  }

  private static Origin parseOrigin(JsonNode json) {
    return new Origin(
        json.path("handle").asText(),
        json.path("name").asText(),
        Instant.parse(json.path("takenAt").asText()),
        json.path("blank").asBoolean());
  }

  static StorageException damaged(Path file) {
    return ErrorKind.FAILED.error("%s is damaged: restore or remove it", file);
  }

  byte[] toBytes() {
    ObjectNode json =
        JSON.createObjectNode()
            .put("version", VERSION)
            .put("name", name)
            .put("kind", kind)
            .put("sizeBytes", sizeBytes);
    origin.ifPresent(
        from ->
            json.putObject("copyOf")
                .put("handle", from.handle())
                .put("name", from.name())
                .put("takenAt", from.takenAt().toString())
                .put("blank", from.blank()));
    return (json.toPrettyString() + "\n").getBytes(UTF_8);
  }

  LocalFacts withSize(long bytes) {
    return new LocalFacts(name, kind, bytes, origin);
  }

  boolean isCopyOf(LocalVolume source) {
    return origin.filter(from -> from.handle().equals(source.handle())).isPresent();
  }

  VolumeMode volumeMode() {
    return kind.equals(RAW) ? VolumeMode.BLOCK : VolumeMode.FILESYSTEM;
  }

  Optional<String> fsType() {
    return isDirectory() || kind.equals(RAW) ? Optional.empty() : Optional.of(kind);
  }

  boolean isDirectory() {
    return kind.equals(DIRECTORY);
  }
}
