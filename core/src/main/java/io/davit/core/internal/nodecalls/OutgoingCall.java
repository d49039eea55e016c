package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Intent;
import io.davit.core.internal.calls.CallWatcher;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.objects.Json;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One call on the caller's side, from the creation of its object to its deletion. */
final class OutgoingCall implements CallWatcher.Call {
  static final String BEGIN = "begin";

  /** Among an intent's choices, from before its node is first told to begin. */
  static final String BEGUN_ON_NODE = "davit.io/begun-on-node";

  private static final Logger LOG = LoggerFactory.getLogger(OutgoingCall.class);

  private final ClusterApi api;
  private final CallerSettings settings;
  private final NodeCallObject object;
  private final Intent intent;
  private final BlockingQueue<NodeCallObject> versions = new LinkedBlockingQueue<>();
  private final Set<String> answered = new HashSet<>();
  private volatile boolean cut;
  private boolean begun;
  private long beat;
  private boolean metSilence;

  OutgoingCall(ClusterApi api, CallerSettings settings, NodeCallObject object, Intent intent) {
    this.api = api;
    this.settings = settings;
    this.object = object;
    this.intent = intent;
  }

  /** Returns the call's value, or throws its error. */
  JsonNode run(Consumer<String> notices) {
    try {
      ObjectNode result = exchange();
      Json.texts(result.path("notices")).forEach(notices);
      return Outcomes.value(result);
    } catch (CopyInProgressException progress) {
      throw progress;
    } catch (StorageException e) {
      throw (e.kind() == ErrorKind.OUTCOME_UNKNOWN ? lost(e) : e).in("node " + object.node());
    } finally {
      withdraw();
    }
  }

  void seen(NodeCallObject version) {
    versions.add(version);
  }

  boolean wasHeard() {
    return beat > 0;
  }

  boolean metSilence() {
    return metSilence;
  }

  /** The API server's kinds must not pass for the back end's, as "not found" would. */
  private ObjectNode exchange() {
    try {
      create();
      return awaitResult();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorKind.OUTCOME_UNKNOWN.error("the call was interrupted");
    } catch (StorageException e) {
      throw lost(e);
    }
  }

  private void create() {
    try {
      api.create(ApiResource.NODE_CALL, object.json());
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.NOT_FOUND) {
        throw e.in("the chart's CustomResourceDefinition nodecalls.davit.io is needed");
      }
      // The name is new, so only a repeat of this very request can have taken it.
      if (e.kind() != ErrorKind.ALREADY_EXISTS) {
        throw e;
      }
    }
  }

  private ObjectNode awaitResult() throws InterruptedException {
    long began = System.nanoTime();
    long heardAt = began;
    while (true) {
      NodeCallObject version = next();
      if (cut) {
        throw ErrorKind.BUSY.error("no answer yet, and work for other classes needed its place");
      }
      boolean news = version.beat() > beat;
      beat = Math.max(beat, version.beat());
      Optional<ObjectNode> result = version.result();
      if (result.isPresent()) {
        return result.get();
      }
      version
          .question()
          .filter(question -> answered.add(question.path("id").asText()))
          .ifPresent(this::answer);
      heardAt = news ? System.nanoTime() : heardAt;
      if (hasPassed(heardAt, wasHeard() ? settings.longestSilence() : settings.pickUp())) {
        metSilence = true;
        throw wasHeard()
            ? ErrorKind.UNAVAILABLE.error("its agent has stopped answering")
            : noAnswer();
      }
      if (hasPassed(began, object.timeout().plus(settings.longestSilence()))) {
        throw ErrorKind.UNAVAILABLE.error("its agent has not finished in time");
      }
    }
  }

  static StorageException noAnswer() {
    return ErrorKind.UNAVAILABLE.error(
        "its agent does not answer; check that its pod runs, with --node-calls");
  }

  /** Reads the object if the watch shows nothing, so that only the agent's silence counts. */
  private NodeCallObject next() throws InterruptedException {
    NodeCallObject watched =
        versions.poll(settings.pickUp().dividedBy(4).toNanos(), TimeUnit.NANOSECONDS);
    return watched != null
        ? watched
        : api.find(ApiResource.NODE_CALL, settings.namespace(), object.name())
            .map(NodeCallObject::new)
            .orElseThrow(() -> ErrorKind.UNAVAILABLE.error("the call's object was deleted"));
  }

  private void answer(ObjectNode question) {
    ObjectNode reply;
    if (question.path("about").asText().equals(BEGIN)) {
      if (begun) {
        throw ErrorKind.UNAVAILABLE.error("two agents answer to its name");
      }
      if (object.is(CallKind.PROVISION)) {
        intent.remember(BEGUN_ON_NODE, "true");
      }
      // Set first, since a write that fails may have happened.
      begun = true;
      reply = Outcomes.of(Json::object);
    } else {
      reply = Outcomes.of(() -> RemoteIntent.answer(question, intent));
    }
    reply.put("id", question.path("id").asText());
    api.patch(ApiResource.NODE_CALL, object.json(), NodeCallObject.replyPatch(reply));
  }

  private StorageException lost(StorageException cause) {
    StorageException error =
        new StorageException(
            begun ? ErrorKind.OUTCOME_UNKNOWN : ErrorKind.UNAVAILABLE, cause.getMessage());
    return cause.detail().map(error::withDetail).orElse(error);
  }

  private void withdraw() {
    try {
      api.delete(ApiResource.NODE_CALL, settings.namespace(), object.name());
    } catch (StorageException e) {
      LOG.debug("{} is left for the leader's next sweep: {}", object.name(), e.getMessage());
    }
  }

  private static boolean hasPassed(long since, Duration time) {
    return System.nanoTime() - since > time.toNanos();
  }

  @Override
  public boolean asksBackEnd() {
    return true;
  }

  @Override
  public void cutShort() {
    cut = true;
    versions.add(object);
  }

  @Override
  public boolean lingers() {
    return false;
  }
}
