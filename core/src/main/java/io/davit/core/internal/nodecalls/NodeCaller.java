package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.Intent;
import io.davit.core.internal.calls.CallOptions;
import io.davit.core.internal.calls.CallWatcher;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.ObjectWatch;
import io.davit.core.internal.support.Lazy;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Sends calls to the nodes' agents. It contacts nothing until the first one. Thread-safe. */
public final class NodeCaller implements AutoCloseable {
  /** Longer than any call lasts. */
  private static final Duration STALE = Duration.ofHours(1);

  private final ClusterApi api;
  private final CallerSettings settings;
  private final AgentNodes nodes;
  private final Lazy<String> installation;
  private final ObjectWatch watch;
  private final Map<String, OutgoingCall> pending = new ConcurrentHashMap<>();

  /** The nodes whose agents have not answered, each with the time of its next try. */
  private final Map<String, Long> silent = new ConcurrentHashMap<>();

  public NodeCaller(ClusterApi api, CallerSettings settings) {
    this.api = api;
    this.settings = settings;
    nodes = new AgentNodes(api, settings.namespace());
    installation = new Lazy<>(api::installation);
    watch =
        new ObjectWatch(
            api,
            ApiResource.NODE_CALL,
            settings.namespace(),
            Map.of(NodeCallObject.CALLER, settings.role()),
            this::changed,
            gone -> {});
  }

  public AgentNodes nodes() {
    return nodes;
  }

  ClusterApi api() {
    return api;
  }

  CallerSettings settings() {
    return settings;
  }

  JsonNode call(CallRequest request, Intent intent, CallOptions options) {
    String node = request.node();
    nodes.requireAgent(node, request.driver());
    requireTurn(node);
    watch.start();
    NodeCallObject object =
        NodeCallObject.of(request, settings, installation.get(), options.timeout());
    OutgoingCall call = new OutgoingCall(api, settings, object, intent);
    pending.put(object.name(), call);
    try {
      return CallWatcher.follow(call, () -> call.run(options.notices()));
    } finally {
      pending.remove(object.name());
      if (call.metSilence()) {
        silent.put(node, System.nanoTime() + settings.beat().toNanos());
      } else if (call.wasHeard()) {
        silent.remove(node);
      }
    }
  }

  /** Deletes the calls whose callers have died. Only the leader may. */
  public void sweep() {
    for (ObjectNode json : api.list(ApiResource.NODE_CALL, settings.namespace())) {
      NodeCallObject call = new NodeCallObject(json);
      boolean ofThisRole =
          Meta.label(json, NodeCallObject.CALLER).equals(Optional.of(settings.role()));
      if (!pending.containsKey(call.name()) && (ofThisRole || call.isOlderThan(STALE))) {
        api.delete(ApiResource.NODE_CALL, settings.namespace(), call.name());
      }
    }
  }

  boolean isSilent(String node) {
    return silent.containsKey(node);
  }

  /** While an agent is silent, one call at a time waits for it, and the others fail at once. */
  private void requireTurn(String node) {
    Long due = silent.get(node);
    long now = System.nanoTime();
    if (due != null
        && (now - due < 0 || !silent.replace(node, due, now + settings.pickUp().toNanos()))) {
      throw OutgoingCall.noAnswer().in("node " + node);
    }
  }

  private void changed(ObjectNode json) {
    Optional.ofNullable(pending.get(Meta.name(json)))
        .ifPresent(call -> call.seen(new NodeCallObject(json)));
  }

  @Override
  public void close() {
    watch.close();
  }
}
