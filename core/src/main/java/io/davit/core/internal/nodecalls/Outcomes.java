package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.objects.Json;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A value or an error as JSON: the result of a call, or the reply to a question. */
final class Outcomes {
  private Outcomes() {}

  static ObjectNode of(Supplier<JsonNode> work) {
    try {
      return Json.object().set("value", work.get());
    } catch (StorageException e) {
      return failure(e);
    }
  }

  static ObjectNode failure(StorageException error) {
    ObjectNode outcome = Json.object();
    ObjectNode json =
        outcome
            .putObject("error")
            .put("kind", error.kind().name())
            .put("message", error.getMessage());
    error.detail().ifPresent(detail -> json.put("detail", detail));
    if (error instanceof CopyInProgressException copy) {
      json.put("doneBytes", copy.doneBytes()).put("totalBytes", copy.totalBytes().orElse(0));
    }
    return outcome;
  }

  /** Returns the value, or throws the error. */
  static JsonNode value(JsonNode outcome) {
    if (outcome.has("value")) {
      return outcome.path("value");
    }
    JsonNode json = outcome.path("error");
    if (json.has("doneBytes")) {
      throw new CopyInProgressException(
          json.path("doneBytes").asLong(), json.path("totalBytes").asLong());
    }
    ErrorKind kind =
        Stream.of(ErrorKind.values())
            .filter(known -> known.name().equals(json.path("kind").asText()))
            .findAny()
            .orElse(ErrorKind.OUTCOME_UNKNOWN);
    StorageException error =
        new StorageException(kind, json.path("message").asText("the answer cannot be read"));
    throw Json.text(json.path("detail")).map(error::withDetail).orElse(error);
  }
}
