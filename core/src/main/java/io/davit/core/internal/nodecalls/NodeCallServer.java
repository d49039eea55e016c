package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.Intent;
import io.davit.core.Volumes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.ObjectWatch;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.NodeSegment;
import io.davit.core.internal.support.Threads;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the calls that are addressed to one node. It contacts nothing until it is started. */
public final class NodeCallServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NodeCallServer.class);

  private final ClusterApi api;
  private final String node;
  private final DavitBuilder builder;
  private final ObjectWatch watch;
  private final ExecutorService threads = Threads.onDemand("node-call");

  /** By name, from when a call's object is first seen until it has gone. */
  private final Map<String, IncomingCall> calls = new ConcurrentHashMap<>();

  private final Set<String> busySubjects = new HashSet<>();

  /** By installation. Plugins mark what they make with its id, which only the caller knows. */
  private final Map<String, Davit> runtimes = new HashMap<>();

  private boolean closed;

  public NodeCallServer(ClusterApi api, DavitBuilder runtime, String namespace, String node) {
    this.api = api;
    this.node = node;
    builder = runtime.copy().nodeName(node).namespace(namespace);
    watch =
        new ObjectWatch(
            api,
            ApiResource.NODE_CALL,
            namespace,
            NodeSegment.of(node).segments(),
            json -> changed(new NodeCallObject(json)),
            name -> Optional.ofNullable(calls.remove(name)).ifPresent(IncomingCall::withdraw));
  }

  public void start() {
    watch.start();
  }

  private void changed(NodeCallObject object) {
    if (!object.node().equals(node) || object.hasResult()) {
      return;
    }
    IncomingCall call = new IncomingCall(api, object);
    IncomingCall known = calls.putIfAbsent(object.name(), call);
    if (known == null) {
      call.start(threads, () -> outcomeOf(object, call));
    } else {
      known.seen(object);
    }
  }

  private ObjectNode outcomeOf(NodeCallObject object, IncomingCall call) {
    List<String> notices = new CopyOnWriteArrayList<>();
    try {
      return Outcomes.of(() -> serve(object, call, notices::add))
          .set("notices", Json.array(notices));
    } catch (RuntimeException | Error e) {
      LOG.error("{} failed unexpectedly", object.name(), e);
      return Outcomes.failure(ErrorKind.OUTCOME_UNKNOWN.error("its agent has failed; see its log"));
    }
  }

  private JsonNode serve(NodeCallObject object, IncomingCall call, Consumer<String> notices) {
    if (object.beat() > 0) {
      throw ErrorKind.OUTCOME_UNKNOWN.error("its agent was restarted during the call");
    }
    CallRequest request = object.request();
    Volumes view =
        runtimeFor(object.installation(), request)
            .withTimeout(object.timeout())
            .withNotices(notices);
    Intent intent = new RemoteIntent(request.arguments(), call::ask);
    if (!request.kind().changes) {
      return CallDispatch.run(request, view, intent);
    }
    lock(request.subject(), object.beatInterval());
    try {
      call.ask(Json.object().put("about", OutgoingCall.BEGIN));
      LOG.info("{} {}", request.kind(), request.subject());
      return CallDispatch.run(request, view, intent);
    } finally {
      unlock(request.subject());
    }
  }

  /** What is wrong here says nothing of the request, so no failure is a final one. */
  private Davit runtimeFor(String installation, CallRequest request) {
    String driver = request.driver();
    try {
      Davit runtime = runtimeOf(installation);
      if (request.kind() != CallKind.MOUNTS && !runtime.plugin(driver).info().isNodeLocal()) {
        throw ErrorKind.UNAVAILABLE.error("its version of the plugin is not node-local");
      }
      return runtime;
    } catch (StorageException e) {
      throw ErrorKind.UNAVAILABLE.error("its agent cannot run %s: %s", driver, e.getMessage());
    }
  }

  private synchronized Davit runtimeOf(String installation) {
    if (closed) {
      throw ErrorKind.UNAVAILABLE.error("it is stopping");
    }
    return runtimes.computeIfAbsent(installation, id -> builder.copy().installation(id).build());
  }

  private void lock(String subject, Duration limit) {
    long end = System.nanoTime() + limit.toNanos();
    synchronized (busySubjects) {
      try {
        while (!busySubjects.add(subject)) {
          if (end - System.nanoTime() <= 0) {
            throw ErrorKind.BUSY.error("an earlier call for %s has not ended", subject);
          }
          TimeUnit.NANOSECONDS.timedWait(busySubjects, end - System.nanoTime());
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw ErrorKind.UNAVAILABLE.error("the call was interrupted before it began");
      }
    }
  }

  private void unlock(String subject) {
    synchronized (busySubjects) {
      busySubjects.remove(subject);
      busySubjects.notifyAll();
    }
  }

  /** Interrupts the calls under way. The next agent on this node tells their caller. */
  @Override
  public void close() {
    watch.close();
    threads.shutdownNow();
    synchronized (this) {
      closed = true;
      runtimes.values().forEach(Davit::close);
    }
  }
}
