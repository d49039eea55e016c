package io.davit.standin.heketi;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Heketi's queue and its record of pending operations. They share the database's monitor. */
public final class Jobs {
  private static final int MAX_IN_FLIGHT = 8;

  /** What a job does: its slow work, then one of the two changes to the database. */
  record Plan(String verb, String volumeId, Runnable work, Runnable commit, Runnable rollback) {}

  private static final Reply PENDING = new Reply(200, Map.of("X-Pending", "true"), "");

  private final Object monitor;
  private final ExecutorService threads;
  private final Map<String, Reply> queue = new HashMap<>();
  private final Map<String, Plan> running = new LinkedHashMap<>();
  private final Map<String, Plan> stale = new LinkedHashMap<>();

  /** The operations among the stale ones that Heketi has not marked as such. */
  private final Set<String> unmarked = new HashSet<>();

  private final Version version;
  private final Queue<String> failures = new ArrayDeque<>();
  private volatile Duration duration;
  private boolean held;

  Jobs(Object monitor, ExecutorService threads, Duration duration, Version version) {
    this.version = version;
    this.monitor = monitor;
    this.threads = threads;
    this.duration = duration;
  }

  /** Sets how long each later job takes, on top of its back end's work. */
  public void duration(Duration value) {
    duration = value;
  }

  /** Keeps jobs from starting their work until {@link #release}. */
  public void hold() {
    synchronized (monitor) {
      held = true;
    }
  }

  public void release() {
    synchronized (monitor) {
      held = false;
      monitor.notifyAll();
    }
  }

  /** Makes the next job fail with this output, and roll back. */
  public void failNext(String output) {
    synchronized (monitor) {
      failures.add(output);
    }
  }

  public int inFlight() {
    synchronized (monitor) {
      return running.size();
    }
  }

  /** Forgets every answer, while the work goes on. */
  public void forgetAnswers() {
    synchronized (monitor) {
      queue.clear();
    }
  }

  /** Acts as a restart does: answers are forgotten, and running jobs stay behind as stale. */
  public void crash() {
    synchronized (monitor) {
      queue.clear();
      stale.putAll(running);
      running.clear();
    }
  }

  /** Ends the running jobs as a failed last write to the database does: they keep their status. */
  public void loseLastWrite() {
    synchronized (monitor) {
      unmarked.addAll(running.keySet());
      crash();
    }
  }

  /** Rolls stale operations back, as {@code heketi-cli server operations cleanup} does. */
  public void cleanUp() {
    synchronized (monitor) {
      stale.values().forEach(plan -> plan.rollback().run());
      stale.clear();
    }
  }

  /** Throttles, plans and starts a job, in that order. */
  Reply start(Supplier<Plan> planner) {
    Refusal.when(
        version.tracksOperations() && running.size() >= MAX_IN_FLIGHT,
        429,
        "Server busy. Retry operation later.");
    Plan plan = planner.get();
    String job = Database.newId();
    String operation = Database.newId();
    String failure = failures.poll();
    running.put(operation, plan);
    queue.put(job, PENDING);
    threads.execute(() -> run(job, operation, plan, failure));
    return Reply.located(202, "/queue/" + job);
  }

  /** Serves a final answer only once. */
  Reply poll(String job) {
    return Refusal.unlessFound(queue.get(job)).equals(PENDING) ? PENDING : queue.remove(job);
  }

  boolean worksOn(String volumeId) {
    return ids().anyMatch(id -> plan(id).volumeId().equals(volumeId));
  }

  /** Returns the operations as the dump of the database has them, with numbers for their types. */
  Object dumpOperations() {
    ObjectNode entries = Reply.JSON.createObjectNode();
    for (String id : ids().toList()) {
      int verb = List.of("create", "delete", "expand").indexOf(plan(id).verb());
      ObjectNode entry =
          entries.putObject(id).put("Id", id).put("Timestamp", 1).put("Type", verb + 1);
      ArrayNode actions = entry.putArray("Actions");
      actions
          .addObject()
          .put("Change", verb == 1 ? 3 : 1)
          .put("Id", Database.newId())
          .putNull("Delta");
      actions.addObject().put("Change", List.of(2, 4, 5).get(verb)).put("Id", plan(id).volumeId());
      if (version.tracksOperations()) {
        entry.put("Status", status(id));
      }
    }
    return entries;
  }

  Object describeCounts() {
    return Map.of(
        "total", running.size() + stale.size(),
        "in_flight", running.size(),
        "new", running.size(),
        "stale", stale.size(),
        "failed", 0);
  }

  Object describeOperations() {
    return Map.of(
        "pendingoperations",
        ids()
            .map(id -> summary(id).put("sub_status", running.containsKey(id) ? "in-flight" : ""))
            .toList());
  }

  Object describeOperation(String id) {
    ObjectNode json = summary(id).put("sub_status", "");
    Plan plan = plan(id);
    String change =
        switch (plan.verb()) {
          case "create" -> "Add volume";
          case "expand" -> "Expand volume";
          default -> "Delete volume";
        };
    ArrayNode changes = json.putArray("changes");
    changes
        .addObject()
        .put("id", Database.newId())
        .put("description", plan.verb().equals("delete") ? "Delete brick" : "Add brick");
    changes.addObject().put("id", plan.volumeId()).put("description", change);
    return json;
  }

  private ObjectNode summary(String id) {
    return Reply.JSON
        .createObjectNode()
        .put("id", id)
        .put("type_name", plan(id).verb() + "-volume")
        .put("status", status(id));
  }

  private String status(String id) {
    return stale.containsKey(id) && !unmarked.contains(id) ? "stale" : "";
  }

  private Stream<String> ids() {
    return Stream.concat(running.keySet().stream(), stale.keySet().stream());
  }

  private Plan plan(String id) {
    Plan plan = running.getOrDefault(id, stale.get(id));
    Refusal.when(plan == null, 404, "Id not found: " + id);
    return plan;
  }

  private void run(String job, String operation, Plan plan, String plannedFailure) {
    String failure = plannedFailure;
    try {
      Thread.sleep(duration.toMillis());
      synchronized (monitor) {
        while (held) {
          monitor.wait();
        }
        if (!running.containsKey(operation)) {
          return;
        }
      }
      if (failure == null) {
        plan.work().run();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return;
    } catch (RuntimeException e) {
      failure = String.valueOf(e.getMessage());
    }
    synchronized (monitor) {
      if (running.remove(operation) != null) {
        (failure == null ? plan.commit() : plan.rollback()).run();
        queue.replace(job, failure == null ? success(plan) : Reply.text(500, failure));
      }
    }
  }

  private static Reply success(Plan plan) {
    return plan.verb().equals("delete")
        ? new Reply(204, Map.of(), "")
        : Reply.located(303, "/volumes/" + plan.volumeId());
  }
}
