package io.davit.core.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.davit.api.ErrorKind;
import java.io.IOException;
import java.nio.file.Path;

/**
 * What a finished volume is, as its {@code volume.json} has it.
 *
 * @param kind {@link #DIRECTORY}, {@link #RAW} or a file system
 */
record LocalFacts(String name, String kind, long sizeBytes) {
  static final String DIRECTORY = "directory";
  static final String RAW = "block";

  private static final int VERSION = 1;
  private static final ObjectMapper JSON = new ObjectMapper();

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
          json.path("name").asText(), json.path("kind").asText(), json.path("sizeBytes").asLong());
    } catch (IOException e) {
      throw ErrorKind.FAILED.error("%s is damaged: restore or remove it", file).withCause(e);
    }
  }

  byte[] toBytes() {
    JsonNode json =
        JSON.createObjectNode()
            .put("version", VERSION)
            .put("name", name)
            .put("kind", kind)
            .put("sizeBytes", sizeBytes);
    return (json.toPrettyString() + "\n").getBytes(UTF_8);
  }

  boolean isDirectory() {
    return kind.equals(DIRECTORY);
  }
}
