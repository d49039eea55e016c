package io.davit.core.internal.controller;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.core.ErrorHandling;
import io.davit.core.Operation;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.support.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells tenants through events, and operators through the log. Events are written in the background
 * and may be dropped; a repeated one raises a count rather than making another.
 */
final class EventRecorder implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EventRecorder.class);
  private static final int MAX_MESSAGE = 1024;
  private static final int MAX_WAITING = 2000;

  private final ClusterApi api;
  private final Cache<String, Integer> counts =
      Caffeine.newBuilder().maximumSize(2000).executor(Runnable::run).build();

  /** Events last for an hour. */
  private final Cache<String, Boolean> told =
      Caffeine.newBuilder().expireAfterWrite(Duration.ofHours(1)).executor(Runnable::run).build();

  private final ExecutorService writer =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(MAX_WAITING),
          Threads.named("controller-events"),
          new ThreadPoolExecutor.DiscardPolicy());

  /** The object that an event is about. */
  record Subject(ApiResource kind, String namespace, String name, String uid) {
    static Subject of(ApiResource kind, JsonNode object) {
      return new Subject(kind, Meta.namespace(object), Meta.name(object), Meta.uid(object));
    }

    @Override
    public String toString() {
      return kind + " " + Meta.key(namespace, name);
    }
  }

  EventRecorder(ClusterApi api) {
    this.api = api;
  }

  /** Returns an error's message with what the server said, which no tenant may see. */
  static String forOperator(RuntimeException error) {
    return error instanceof StorageException known
        ? known.getMessage() + known.detail().map(detail -> " (" + detail.strip() + ")").orElse("")
        : error.toString();
  }

  void note(Subject subject, String reason, String message) {
    LOG.info("{}: {}: {}", subject, reason, message);
    writer.execute(() -> write(subject, "Normal", reason, message));
  }

  /**
   * Runs work, with an event only if it outlasts {@code brief}. The outcome's own event says enough
   * of brief work, and in a burst each event costs the API server as much as a volume does.
   */
  <T> T noteIfSlow(
      Subject subject, String reason, String message, Duration brief, Supplier<T> work) {
    LOG.info("{}: {}: {}", subject, reason, message);
    Future<?> event =
        CompletableFuture.runAsync(
            () -> write(subject, "Normal", reason, message),
            CompletableFuture.delayedExecutor(brief.toMillis(), TimeUnit.MILLISECONDS, writer));
    try {
      return work.get();
    } finally {
      event.cancel(false);
    }
  }

  void warn(Subject subject, String reason, String message) {
    LOG.warn("{}: {}: {}", subject, reason, message);
    writer.execute(() -> write(subject, "Warning", reason, message));
  }

  /** Returns true once an hour, for news whose every new figure would be another event. */
  boolean isNews(Subject subject, String topic) {
    return told.asMap().putIfAbsent(subject.uid() + " " + topic, true) == null;
  }

  /** Reports a failure, and returns when to try again. A lost race is passed on in silence. */
  Requeue failed(Subject subject, String reason, Operation operation, StorageException error) {
    if (error instanceof ClusterApi.Conflict) {
      throw error;
    }
    LOG.warn("{}: {}: {}", subject, reason, forOperator(error));
    LOG.debug("where it failed", error);
    boolean refused = !ErrorHandling.shouldRetrySoon(error.kind(), operation);
    writer.execute(() -> write(subject, "Warning", reason, error.getMessage(), refused));
    return retryAfter(operation, error);
  }

  static Requeue retryAfter(Operation operation, StorageException error) {
    return ErrorHandling.shouldRetrySoon(error.kind(), operation)
        ? Requeue.BACK_OFF
        : Requeue.SLOWLY;
  }

  /** Returns the time as the API writes it. */
  static String now() {
    return Instant.ofEpochSecond(Instant.now().getEpochSecond()).toString();
  }

  /** Cuts a message to the length that the API allows in events and attachment errors. */
  static String shortened(String message) {
    byte[] bytes = message.getBytes(UTF_8);
    return bytes.length <= MAX_MESSAGE
        ? message
        : new String(bytes, 0, MAX_MESSAGE - 8, UTF_8) + "...";
  }

  void write(Subject subject, String type, String reason, String message) {
    write(subject, type, reason, message, false);
  }

  private void write(Subject subject, String type, String reason, String message, boolean refused) {
    // The name follows from the content, so that the next leader finds the same event.
    String name =
        Names.safe(subject.name(), 200) + "." + Names.digest(subject.uid() + reason + message, 16);
    int count = counts.asMap().merge(name, 1, Integer::sum);
    String now = now();
    ObjectNode event =
        ApiResource.EVENT.object(
            subject.namespace().isEmpty() ? "default" : subject.namespace(), name);
    event.put("type", type).put("reason", reason).put("message", shortened(message));
    event.put("firstTimestamp", now).put("lastTimestamp", now).put("count", count);
    if (refused) {
      event.withObject("/metadata/annotations").put(WellKnownNames.REFUSED, "true");
    }
    event.putObject("source").put("component", "davit");
    event
        .putObject("involvedObject")
        .put("apiVersion", subject.kind().apiVersion())
        .put("kind", subject.kind().toString())
        .put("namespace", subject.namespace())
        .put("name", subject.name())
        .put("uid", subject.uid());
    try {
      createOrCount(event);
    } catch (StorageException e) {
      LOG.debug("an event for {} was dropped: {}", subject, forOperator(e));
    }
  }

  private void createOrCount(ObjectNode event) {
    try {
      api.create(ApiResource.EVENT, event);
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.ALREADY_EXISTS) {
        throw e;
      }
      api.patch(ApiResource.EVENT, event, event.deepCopy().retain("count", "lastTimestamp"));
    }
  }

  /** Gives the waiting events some time to be written. */
  void drain(Duration limit) throws InterruptedException {
    writer.shutdown();
    writer.awaitTermination(limit.toMillis(), TimeUnit.MILLISECONDS);
  }

  @Override
  public void close() {
    writer.shutdownNow();
  }
}
