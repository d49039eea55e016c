package io.davit.core.internal.cluster;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.StandardHttpRequest;
import io.fabric8.kubernetes.client.utils.Utils;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One request and its answer, which fail if the server is silent for too long. fabric8's own
 * time-out ends with the headers, and a watch has none.
 *
 * <p>A watch of objects that never change sounds the same as a dead connection. So the server is
 * asked to end each watch soon, and one that does not end is dead. fabric8 resumes a watch from its
 * last version, with no new list.
 */
final class Exchange {
  private static final long WATCH_SECONDS = 15;
  private static final Pattern WATCH_TIMEOUT = Pattern.compile("(?<=[?&]timeoutSeconds=)\\d{1,18}");

  /** The transport's own time-out comes this much later, and closes the connection. */
  private static final Duration TRANSPORT_MARGIN = Duration.ofMillis(500);

  private final StandardHttpRequest request;
  private final AsyncBody.Consumer<List<ByteBuffer>> consumer;
  private final CompletableFuture<HttpResponse<AsyncBody>> response = new CompletableFuture<>();
  private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
  private volatile long heardAt = System.nanoTime();
  private volatile Future<?> alarm = new CompletableFuture<>();

  /** Hears of each event before the request's sender does. */
  interface Listener {
    void answered();

    void fellSilent();

    /** The transport has finished with the request. */
    void ended();
  }

  Exchange(StandardHttpRequest request, AsyncBody.Consumer<List<ByteBuffer>> consumer) {
    this.request = request;
    this.consumer = consumer;
  }

  static boolean isWatch(HttpRequest request) {
    return ("&" + request.uri().getRawQuery() + "&").contains("&watch=true&");
  }

  boolean isWatch() {
    return isWatch(request);
  }

  CompletableFuture<HttpResponse<AsyncBody>> start(HttpClient transport, Listener listener) {
    StandardHttpRequest.Builder sent = request.newBuilder();
    Optional<Duration> longestSilence =
        isWatch()
            ? Optional.of(shorten(sent))
            : Optional.ofNullable(request.getTimeout()).filter(limit -> limit.toMillis() > 0);
    longestSilence.ifPresent(
        limit -> {
          sent.timeout(limit.plus(TRANSPORT_MARGIN).toNanos(), TimeUnit.NANOSECONDS);
          listen(limit, listener);
        });
    Future<?> unused =
        ended.thenRun(
            () -> {
              alarm.cancel(false);
              listener.ended();
            });
    try {
      unused =
          transport
              .consumeBytes(sent.build(), this::consume)
              .whenComplete((headers, error) -> headersCame(headers, error, listener));
    } catch (RuntimeException e) {
      headersCame(null, e, listener);
    }
    return response;
  }

  /** Fails it, whether or not its headers have come. */
  void abort(Exception why) {
    if (!response.completeExceptionally(why) && !response.isCompletedExceptionally()) {
      AsyncBody body = response.join().body();
      body.done().completeExceptionally(why);
      body.cancel();
    }
  }

  /** Asks the server to end the watch soon, and returns how long to wait for that. */
  private Duration shorten(StandardHttpRequest.Builder watch) {
    String uri = request.uri().toString();
    Matcher given = WATCH_TIMEOUT.matcher(uri);
    long seconds = WATCH_SECONDS;
    if (given.find()) {
      long asked = Long.parseLong(given.group());
      seconds = asked > 0 ? Math.min(asked, seconds) : seconds;
      watch.uri(URI.create(given.replaceFirst(Long.toString(seconds))));
    } else {
      watch.uri(URI.create(uri + "&timeoutSeconds=" + seconds));
    }
    return Duration.ofSeconds(seconds).multipliedBy(4).dividedBy(3);
  }

  private void consume(List<ByteBuffer> buffers, AsyncBody body) throws Exception {
    heardAt = System.nanoTime();
    consumer.consume(buffers, body);
  }

  private void headersCame(
      @Nullable HttpResponse<AsyncBody> headers, @Nullable Throwable error, Listener listener) {
    if (headers == null) {
      ended.complete(null);
      response.completeExceptionally(error);
      return;
    }
    heardAt = System.nanoTime();
    listener.answered();
    Future<?> unused = headers.body().done().whenComplete((done, broken) -> ended.complete(null));
    if (!response.complete(headers)) {
      headers.body().cancel();
    }
  }

  private void listen(Duration limit, Listener listener) {
    if (ended.isDone()) {
      return;
    }
    long left = limit.toNanos() - (System.nanoTime() - heardAt);
    if (left > 0) {
      alarm =
          Utils.schedule(Runnable::run, () -> listen(limit, listener), left, TimeUnit.NANOSECONDS);
    } else {
      listener.fellSilent();
      abort(new SocketTimeoutException("no answer within " + limit.toMillis() + " ms"));
    }
  }
}
