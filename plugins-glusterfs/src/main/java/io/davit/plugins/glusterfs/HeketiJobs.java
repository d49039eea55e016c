package io.davit.plugins.glusterfs;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.StorageException;
import io.davit.api.host.HttpResponse;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs Heketi's asynchronous jobs. Every error but {@link ErrorKind#OUTCOME_UNKNOWN} means that the
 * work was not done, except that a proxy's 500 cannot be told from {@link ErrorKind#FAILED}.
 */
record HeketiJobs(HeketiConnection connection, HeketiServer server, Request request) {
  private static final long SHORTEST_POLL_MILLIS = 10;
  private static final long LONGEST_POLL_MILLIS = 400;
  private static final int MAX_FAILED_POLLS = 4;

  /** Returns the id of the volume that the job made or grew; empty for a delete. */
  Optional<String> run(String verb, String method, String path, @Nullable JsonNode body) {
    return HeketiServer.holding(
        server.lanes(),
        request,
        () -> {
          HttpResponse end = await(verb, start(method, path, body));
          if (end.status() == 500) {
            throw method.equals("DELETE")
                ? HeketiErrors.deleteFailed(end)
                : HeketiErrors.jobFailed(end);
          }
          return method.equals("DELETE") && end.status() == 204
              ? Optional.empty()
              : Optional.of(locatedId(end, 303, "volumes"));
        });
  }

  private String start(String method, String path, @Nullable JsonNode body) {
    Backoff backoff = Backoff.jittered(request);
    HttpResponse reply = connection.send(method, path, body);
    while (reply.status() == 429) {
      backoff.pauseOr(ErrorKind.BUSY.error("Heketi is running as many jobs as it allows"));
      reply = connection.send(method, path, body);
    }
    if (reply.status() != 202) {
      throw HeketiErrors.notStarted(reply);
    }
    return locatedId(reply, 202, "queue");
  }

  /**
   * Sleeps through most of what the last such job took, then polls at a tenth of the time spent.
   */
  private HttpResponse await(String verb, String job) {
    Duration began = request.remaining();
    long millis = server.jobTimes().getOrDefault(verb, Duration.ZERO).toMillis() * 9 / 10;
    // If the first poll finds the job done, the next job is polled sooner.
    Duration lastSeenRunning = Duration.ofMillis(Math.min(millis, LONGEST_POLL_MILLIS) * 3 / 4);
    while (true) {
      request.pause(
          Duration.ofMillis(Math.max(SHORTEST_POLL_MILLIS, Math.min(millis, LONGEST_POLL_MILLIS))));
      Duration spent = began.minus(request.remaining());
      HttpResponse reply = poll(job);
      if (reply.status() != 200 || reply.header("X-Pending").isEmpty()) {
        server.jobTimes().put(verb, lastSeenRunning);
        return reply;
      }
      lastSeenRunning = spent;
      millis = spent.toMillis() / 10;
    }
  }

  /** Rides out a short outage, since the job goes on regardless. */
  private HttpResponse poll(String job) {
    Backoff backoff = Backoff.jittered(request);
    for (int tries = 1; ; tries++) {
      StorageException failure;
      try {
        HttpResponse reply = connection.get("/queue/" + job);
        if (reply.status() <= 500 && reply.status() != 429) {
          return reply;
        }
        failure = HeketiErrors.unexpected(reply);
      } catch (StorageException e) {
        failure = e;
      }
      StorageException lost =
          ErrorKind.OUTCOME_UNKNOWN
              .error("Heketi's job could not be followed: %s", failure.getMessage())
              .withDetail(failure.detail().orElse("job " + job));
      if (tries == MAX_FAILED_POLLS) {
        throw lost;
      }
      backoff.pauseOr(lost);
    }
  }

  /** Takes only the id from a redirect, so that no reply can send a token elsewhere. */
  private static String locatedId(HttpResponse reply, int status, String collection) {
    String location = reply.header("Location").orElse("");
    String id = location.substring(location.lastIndexOf('/') + 1);
    if (reply.status() != status
        || !HeketiJson.isId(id)
        || !location.endsWith("/" + collection + "/" + id)) {
      throw HeketiErrors.quoting(
          ErrorKind.OUTCOME_UNKNOWN.error("Heketi did not tell how its job ended"), reply);
    }
    return id;
  }
}
