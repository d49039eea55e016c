package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The status of one call on the agent's side. One thread writes it, so that writes arrive in order,
 * and each holds all that there is to say, so that the next makes up for one that was lost.
 */
final class IncomingCall {
  private static final Logger LOG = LoggerFactory.getLogger(IncomingCall.class);
  private static final Duration AFTER_FAILURE = Duration.ofMillis(250);

  /** The longest wait for a reply. It outlasts the caller's patience with a silent agent. */
  private static final int BEATS_PER_REPLY = 8;

  private final ClusterApi api;
  private final NodeCallObject object;
  private final Object oneQuestion = new Object();
  private final Semaphore news = new Semaphore(0);
  private final BlockingQueue<ObjectNode> replies = new LinkedBlockingQueue<>();
  private volatile Optional<ObjectNode> question = Optional.empty();
  private volatile Optional<ObjectNode> result = Optional.empty();
  private volatile boolean withdrawn;
  private volatile Future<?> work = new CompletableFuture<>();

  IncomingCall(ClusterApi api, NodeCallObject object) {
    this.api = api;
    this.object = object;
  }

  void start(ExecutorService threads, Supplier<ObjectNode> outcome) {
    work = threads.submit(() -> finish(outcome.get()));
    threads.execute(this::report);
    if (withdrawn) {
      work.cancel(true);
    }
  }

  void seen(NodeCallObject version) {
    version.reply().ifPresent(replies::add);
  }

  /** Nobody waits for the call any more, so it ends as at its deadline. */
  void withdraw() {
    withdrawn = true;
    work.cancel(true);
    news.release();
  }

  /** Returns the caller's reply, or throws its error. */
  JsonNode ask(ObjectNode what) {
    synchronized (oneQuestion) {
      String id = UUID.randomUUID().toString();
      question = Optional.of(what.put("id", id));
      news.release();
      long end = System.nanoTime() + object.beatInterval().toNanos() * BEATS_PER_REPLY;
      try {
        while (true) {
          ObjectNode reply = replies.poll(end - System.nanoTime(), TimeUnit.NANOSECONDS);
          if (reply == null) {
            throw ErrorKind.UNAVAILABLE.error("the controller has not answered its agent");
          }
          if (reply.path("id").asText().equals(id)) {
            return Outcomes.value(reply);
          }
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw ErrorKind.OUTCOME_UNKNOWN.error("the call was interrupted");
      }
    }
  }

  private void finish(ObjectNode outcome) {
    result = Optional.of(outcome);
    news.release();
  }

  private void report() {
    long end = System.nanoTime() + object.timeout().multipliedBy(2).toNanos();
    Duration pause = object.beatInterval();
    try {
      for (long beat = object.beat() + 1; end - System.nanoTime() > 0; beat++) {
        boolean unused = news.tryAcquire(pause.toNanos(), TimeUnit.NANOSECONDS);
        news.drainPermits();
        Optional<ObjectNode> outcome = result;
        if (withdrawn) {
          return;
        }
        boolean written = write(beat, outcome);
        if (written && outcome.isPresent()) {
          return;
        }
        pause = written ? object.beatInterval() : AFTER_FAILURE;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean write(long beat, Optional<ObjectNode> outcome) {
    try {
      ObjectNode status = NodeCallObject.status(beat, question, outcome);
      // The answer may hold a reply that the watch has not shown yet.
      seen(new NodeCallObject(api.mergeStatus(ApiResource.NODE_CALL, object.json(), status)));
      return true;
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.NOT_FOUND) {
        withdraw();
      } else if (e.kind() == ErrorKind.INVALID && outcome.isPresent()) {
        result =
            Optional.of(
                Outcomes.failure(
                    ErrorKind.OUTCOME_UNKNOWN.error("its answer is too large for the API server")));
      } else {
        LOG.warn("cannot answer {}: {}", object.name(), e.getMessage());
      }
      return false;
    }
  }
}
