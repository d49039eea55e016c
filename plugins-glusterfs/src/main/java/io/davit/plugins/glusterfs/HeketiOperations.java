package io.davit.plugins.glusterfs;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.StorageException;
import io.davit.api.host.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Heketi's record of unfinished work: the only sign of a hidden volume or a running expansion. */
record HeketiOperations(HeketiConnection connection, HeketiServer server, Request request) {
  private static final int MAX_DUMP_BYTES = 32 << 20;

  /** What Heketi itself answers to a path that it does not know. */
  private static final Set<String> NO_ROUTE =
      Set.of("Invalid path or request", "404 page not found");

  /**
   * A piece of unfinished work.
   *
   * @param running false if it has failed or a restart cut it short; then it waits for a clean-up
   * @param volumes the names of its volumes by their ids, which only Heketi 6 to 8 tell
   */
  record Pending(String id, String type, boolean running, Optional<Map<String, String>> volumes) {
    static final String CREATE = "create-volume";
    static final String DELETE = "delete-volume";
    static final String EXPAND = "expand-volume";
    static final String CLONE = "clone-volume";

    boolean isKnownToConcern(String name) {
      return volumes.filter(names -> names.containsValue(name)).isPresent();
    }

    boolean mayConcern(String name) {
      return volumes.isEmpty() || isKnownToConcern(name);
    }
  }

  static StorageException stuck() {
    return ErrorKind.BUSY.error(
        "an unfinished job in Heketi holds the volume: wait for its clean-up, or run"
            + " \"heketi-cli server operations cleanup\" (before Heketi 9, \"heketi db"
            + " delete-pending-entries\")");
  }

  /** Returns empty if the server is too old to tell: before version 6. */
  Optional<List<Pending>> all() {
    return listed().or(this::dumped);
  }

  /** Returns whether this is Heketi 8 or older. */
  boolean isOld() {
    return listed().isEmpty();
  }

  /** Returns empty before version 6. One dump is read at a time, since each can be large. */
  Optional<HeketiDump> dump() {
    return HeketiServer.holding(server.scan(), request, this::readDump);
  }

  private Optional<HeketiDump> readDump() {
    try {
      return ifServed(connection.get("/db/dump", MAX_DUMP_BYTES))
          .map(reply -> HeketiJson.bind(reply, HeketiDump.class));
    } catch (StorageException e) {
      throw e.in("Heketi before 9 shows its jobs only at /db/dump, which a proxy must let pass");
    }
  }

  private Optional<List<Pending>> listed() {
    return ifServed(connection.get("/operations/pending"))
        .map(reply -> HeketiJson.of(reply).at("/pendingoperations").elements())
        .map(all -> all.stream().map(HeketiOperations::read).toList());
  }

  /** A job whose last write to the database fails keeps its empty status, but is not in flight. */
  private static Pending read(HeketiJson json) {
    return new Pending(
        json.at("/id").id(),
        json.at("/type_name").text(),
        json.at("/status").text().isEmpty() && json.at("/sub_status").text().equals("in-flight"),
        Optional.empty());
  }

  private Optional<List<Pending>> dumped() {
    return dump().map(dump -> dump.pending(!dump.operations().isEmpty() && hasOnlyDeadWork()));
  }

  /** Version 8 counts its jobs. With none left on record, those of the dump have ended well. */
  private boolean hasOnlyDeadWork() {
    return ifServed(connection.get("/operations"))
        .map(HeketiJson::of)
        .filter(
            counts -> counts.at("/in_flight").number(0) == 0 && counts.at("/total").number(0) > 0)
        .isPresent();
  }

  private static Optional<HttpResponse> ifServed(HttpResponse reply) {
    return reply.status() == 404 && NO_ROUTE.contains(reply.text().strip())
        ? Optional.empty()
        : Optional.of(reply);
  }

  /** Returns the work on one volume. */
  List<Pending> on(String volumeId) {
    return all().orElse(List.of()).stream().filter(work -> changes(work, volumeId)).toList();
  }

  void requireNoneStuckOn(String volumeId) {
    if (all().orElse(List.of()).stream()
        .anyMatch(work -> !work.running() && changes(work, volumeId))) {
      throw stuck();
    }
  }

  /** Waits for the work that runs now and passes a test. Later work is not waited for. */
  void await(Predicate<Pending> relevant) {
    Optional<List<Pending>> now = all();
    if (now.isEmpty()) {
      request.notice("this Heketi is too old to list its running jobs, so none is waited for");
      return;
    }
    List<Pending> awaited =
        new ArrayList<>(now.get().stream().filter(Pending::running).filter(relevant).toList());
    Backoff backoff = Backoff.jittered(request);
    while (!awaited.isEmpty()) {
      backoff.pauseOr(ErrorKind.BUSY.error("an earlier job is still running in Heketi"));
      all().ifPresent(awaited::retainAll);
    }
  }

  boolean changes(Pending work, String volumeId) {
    if (work.volumes().isPresent()) {
      return work.volumes().get().containsKey(volumeId);
    }
    HttpResponse reply = connection.get("/operations/pending/" + work.id());
    return !HeketiErrors.isUnknownId(reply)
        && HeketiJson.of(reply).at("/changes").elements().stream()
            .anyMatch(change -> change.at("/id").text().equals(volumeId));
  }
}
