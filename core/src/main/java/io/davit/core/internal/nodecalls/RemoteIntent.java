package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.core.Intent;
import io.davit.core.internal.lifecycle.OpenIntent;
import io.davit.core.internal.objects.Json;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * The caller's intent as an agent sees it. What the runtime asks of an intent during a call goes to
 * the caller as a question; the life cycle's own steps never run on a node.
 */
final class RemoteIntent implements OpenIntent {
  private static final String REMEMBER = "remember";
  private static final String WRITER = "writer-of-source";

  private final JsonNode json;
  private final Function<ObjectNode, JsonNode> caller;
  private final Map<String, String> choices;

  RemoteIntent(JsonNode arguments, Function<ObjectNode, JsonNode> caller) {
    json = arguments.path("intent");
    this.caller = caller;
    choices = new ConcurrentHashMap<>(Json.textMap(json.path("choices")));
  }

  /** Adds to a call's arguments what an agent needs to know of an intent. */
  static ObjectNode addTo(ObjectNode arguments, Intent intent) {
    ObjectNode json = arguments.putObject("intent").set("choices", Json.object(intent.choices()));
    if (intent instanceof OpenIntent open) {
      json.put("hasNewName", open.hasNewName());
      open.knownAs().ifPresent(name -> json.put("knownAs", name));
    }
    return arguments;
  }

  /** Answers a question from the real intent, on the caller's side. */
  static JsonNode answer(JsonNode question, Intent intent) {
    ObjectNode answer = Json.object();
    switch (question.path("about").asText()) {
      case REMEMBER ->
          intent.remember(question.path("key").asText(), question.path("value").asText());
      case WRITER -> {
        if (intent instanceof OpenIntent open) {
          open.writerOfSource().ifPresent(writer -> answer.put("writer", writer));
        }
      }
      default -> throw ErrorKind.UNAVAILABLE.error("the controller is older than the agent");
    }
    return answer;
  }

  @Override
  public Map<String, String> choices() {
    return Map.copyOf(choices);
  }

  @Override
  public void remember(String key, String value) {
    JsonNode unused =
        caller.apply(Json.object().put("about", REMEMBER).put("key", key).put("value", value));
    choices.put(key, value);
  }

  @Override
  public Optional<String> writerOfSource() {
    return Json.text(caller.apply(Json.object().put("about", WRITER)).path("writer"));
  }

  @Override
  public boolean hasNewName() {
    return json.path("hasNewName").asBoolean();
  }

  @Override
  public Optional<String> knownAs() {
    return Json.text(json.path("knownAs"));
  }

  @Override
  public boolean isAbandoning() {
    throw callersStep();
  }

  @Override
  public void markAbandoning() {
    throw callersStep();
  }

  @Override
  public void beforeTry() {
    throw callersStep();
  }

  @Override
  public void afterFailure(boolean answered) {
    throw callersStep();
  }

  @Override
  public Duration inDoubtFor() {
    throw callersStep();
  }

  @Override
  public Optional<String> reasonToKeep() {
    throw callersStep();
  }

  @Override
  public void end() {
    throw callersStep();
  }

  private static IllegalStateException callersStep() {
    return new IllegalStateException("the life cycle of an intent runs in the controller");
  }
}
