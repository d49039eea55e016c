package io.davit.plugins.glusterfs;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.StorageException;
import io.davit.api.host.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Heketi's record of unfinished work: the only sign of a hidden volume or a running expansion. */
record HeketiOperations(HeketiConnection connection, Request request) {
  /** What Heketi itself answers to a path that it does not know. */
  private static final Set<String> NO_ROUTE =
      Set.of("Invalid path or request", "404 page not found");

  /**
   * A piece of unfinished work.
   *
   * @param running false if it has failed or a restart cut it short; then it waits for a clean-up
   */
  record Pending(String id, String type, boolean running) {}

  static StorageException stuck() {
    return ErrorKind.BUSY.error(
        "an unfinished job in Heketi holds the volume: wait for its clean-up, or run"
            + " \"heketi-cli server operations cleanup\"");
  }

  /** Returns empty if the server is too old to tell. */
  Optional<List<Pending>> all() {
    HttpResponse reply = connection.get("/operations/pending");
    if (reply.status() == 404 && NO_ROUTE.contains(reply.text().strip())) {
      return Optional.empty();
    }
    return Optional.of(
        HeketiJson.of(reply).at("/pendingoperations").elements().stream()
            .map(
                json ->
                    new Pending(
                        json.at("/id").id(),
                        json.at("/type_name").text(),
                        json.at("/status").text().isEmpty()))
            .toList());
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
    HttpResponse reply = connection.get("/operations/pending/" + work.id());
    return !HeketiErrors.isUnknownId(reply)
        && HeketiJson.of(reply).at("/changes").elements().stream()
            .anyMatch(change -> change.at("/id").text().equals(volumeId));
  }
}
