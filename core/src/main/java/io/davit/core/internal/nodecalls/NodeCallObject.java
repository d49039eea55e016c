package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.NodeSegment;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;

/** A NodeCall. Its larger fields are JSON as text, so that a merge patch replaces each whole. */
record NodeCallObject(JsonNode json) {
  /** A label: who made the call. */
  static final String CALLER = "davit.io/caller";

  static NodeCallObject of(
      CallRequest request, CallerSettings caller, String installation, Duration timeout) {
    ObjectNode object =
        ApiResource.NODE_CALL.object(caller.namespace(), request.kind() + "-" + UUID.randomUUID());
    object
        .withObject("/metadata/labels")
        .put(CALLER, caller.role())
        .setAll(Json.object(NodeSegment.of(request.node()).segments()));
    object
        .putObject("spec")
        .put("node", request.node())
        .put("driver", request.driver())
        .put("operation", request.kind().toString())
        .put("subject", request.subject())
        .put("installation", installation)
        .put("timeoutMillis", timeout.toMillis())
        .put("beatMillis", caller.beat().toMillis())
        .put("arguments", Json.write(request.arguments()));
    return new NodeCallObject(object);
  }

  static ObjectNode replyPatch(ObjectNode reply) {
    ObjectNode patch = Json.object();
    patch.putObject("spec").put("reply", Json.write(reply));
    return patch;
  }

  static ObjectNode status(long beat, Optional<ObjectNode> question, Optional<ObjectNode> result) {
    ObjectNode status = Json.object().put("beat", beat);
    question.ifPresent(asked -> status.put("question", Json.write(asked)));
    result.ifPresent(outcome -> status.put("result", Json.write(outcome)));
    return status;
  }

  String name() {
    return Meta.name(json);
  }

  String node() {
    return spec("node");
  }

  boolean is(CallKind kind) {
    return spec("operation").equals(kind.toString());
  }

  CallRequest request() {
    CallKind kind =
        CallKind.parse(spec("operation"))
            .orElseThrow(
                () ->
                    ErrorKind.UNAVAILABLE.error(
                        "its agent is too old for the operation %s: upgrade it",
                        spec("operation")));
    return new CallRequest(
        node(), spec("driver"), kind, spec("subject"), Json.parse(spec("arguments")));
  }

  String installation() {
    return spec("installation");
  }

  Duration timeout() {
    return Duration.ofMillis(json.at("/spec/timeoutMillis").asLong());
  }

  Duration beatInterval() {
    return Duration.ofMillis(json.at("/spec/beatMillis").asLong());
  }

  /** Returns how often the agent has written the status. */
  long beat() {
    return json.at("/status/beat").asLong();
  }

  Optional<ObjectNode> question() {
    return embedded("/status/question");
  }

  Optional<ObjectNode> reply() {
    return embedded("/spec/reply");
  }

  Optional<ObjectNode> result() {
    return embedded("/status/result");
  }

  boolean hasResult() {
    return json.path("status").has("result");
  }

  boolean isOlderThan(Duration age) {
    return Meta.created(json).filter(time -> time.isBefore(Instant.now().minus(age))).isPresent();
  }

  private String spec(String field) {
    return json.path("spec").path(field).asText("");
  }

  private Optional<ObjectNode> embedded(String path) {
    return Json.text(json.at(path)).map(Json::parse);
  }
}
