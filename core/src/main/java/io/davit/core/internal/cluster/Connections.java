package io.davit.core.internal.cluster;

import io.davit.core.internal.support.Threads;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.StandardHttpRequest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A client's connections to the API server. When one falls silent, all are replaced and the watches
 * begin again: what silenced one has usually silenced the rest, and each would cost a time-out. No
 * transport can be told to empty its pool, so a new one takes its place.
 */
final class Connections {
  private static final Logger LOG = LoggerFactory.getLogger(Connections.class);

  private final Supplier<HttpClient> transports;
  private volatile Runnable afterSilence = () -> {};
  private volatile boolean answering = true;
  private @Nullable Pool current;
  private boolean closed;

  /** One transport, and what is under way on it. */
  private static final class Pool {
    final HttpClient transport;
    final Set<Exchange> exchanges = new HashSet<>();

    /** Until it has had an answer it keeps no connection, and a new one would be no better. */
    volatile boolean answered;

    Pool(HttpClient transport) {
      this.transport = transport;
    }
  }

  /** Makes no transport until the first request. */
  Connections(Supplier<HttpClient> transports) {
    this.transports = transports;
  }

  CompletableFuture<HttpResponse<AsyncBody>> send(
      StandardHttpRequest request, AsyncBody.Consumer<List<ByteBuffer>> consumer) {
    Exchange exchange = new Exchange(request, consumer);
    Pool pool;
    synchronized (this) {
      if (closed) {
        return CompletableFuture.failedFuture(alreadyClosed());
      }
      pool = pool();
      pool.exchanges.add(exchange);
    }
    return exchange.start(
        pool.transport,
        new Exchange.Listener() {
          @Override
          public void answered() {
            pool.answered = true;
            answering = true;
          }

          @Override
          public void fellSilent() {
            if (isCurrent(pool)) {
              if (answering) {
                LOG.info("the API server has not answered in time; opening new connections");
              }
              answering = false;
              renew();
              afterSilence.run();
            }
          }

          @Override
          public void ended() {
            forget(pool, exchange);
          }
        });
  }

  synchronized HttpClient transportForWebSocket() {
    if (closed) {
      throw alreadyClosed();
    }
    return pool().transport;
  }

  /** Returns false from a silence until the next answer. */
  boolean isAnswering() {
    return answering;
  }

  void afterSilence(Runnable action) {
    afterSilence = action;
  }

  /** Replaces the connections. Requests under way may still end on the old ones. */
  void renew() {
    Pool old;
    List<Exchange> watches;
    synchronized (this) {
      old = current;
      if (old == null || !old.answered) {
        return;
      }
      current = null;
      watches = old.exchanges.stream().filter(Exchange::isWatch).toList();
      closeIfUnused(old);
    }
    watches.forEach(watch -> watch.abort(new IOException("its connection is being replaced")));
  }

  void close() {
    List<Exchange> unfinished = List.of();
    synchronized (this) {
      closed = true;
      Pool old = current;
      current = null;
      if (old != null) {
        unfinished = List.copyOf(old.exchanges);
        closeIfUnused(old);
      }
    }
    unfinished.forEach(exchange -> exchange.abort(alreadyClosed()));
  }

  private Pool pool() {
    if (current == null) {
      // A transport starts threads, and the request may be a plugin's.
      current = new Pool(Threads.apartFromPlugins(transports::get));
    }
    return current;
  }

  private synchronized boolean isCurrent(Pool pool) {
    return pool.equals(current);
  }

  private synchronized void forget(Pool pool, Exchange exchange) {
    if (pool.exchanges.remove(exchange)) {
      closeIfUnused(pool);
    }
  }

  private void closeIfUnused(Pool pool) {
    if (!isCurrent(pool) && pool.exchanges.isEmpty()) {
      // Some transports wait here for their own threads, and this may be one of them.
      Threads.named("api-close").newThread(pool.transport::close).start();
    }
  }

  private static IllegalStateException alreadyClosed() {
    return new IllegalStateException("the Kubernetes client is closed");
  }
}
