package io.davit.core.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.fabric8.kubernetes.client.http.WebSocket;
import io.fabric8.kubernetes.client.http.WebSocketHandshakeException;
import io.fabric8.kubernetes.client.utils.URLUtils;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * A program in a pod, with its standard streams, for one thread. The JDK's WebSocket can miss the
 * end of a connection, so silence is an error and the program must keep talking. fabric8's own exec
 * has no such limit.
 */
public final class PodExec implements AutoCloseable {
  private static final Duration SILENCE = Duration.ofMinutes(1);

  /** Each message begins with the number of its stream. */
  private static final String PROTOCOL = "v4.channel.k8s.io";

  private static final byte INPUT = 0;
  private static final byte OUTPUT = 1;
  private static final int MESSAGES_AHEAD = 64;
  private static final int LONGEST_MESSAGE = 256 << 10;
  private static final int LONGEST_COMPLAINT = 2000;

  private final BlockingQueue<ByteBuffer> messages = new LinkedBlockingQueue<>();
  private final StringBuilder complaints = new StringBuilder();
  private final String subject;
  private final WebSocket socket;
  private ByteBuffer unread = ByteBuffer.allocate(0);
  private volatile boolean ended;

  public PodExec(ClusterApi api, JsonNode pod, String container, List<String> command)
      throws InterruptedIOException {
    subject = "pod " + Meta.key(pod);
    String path =
        "api/v1/namespaces/%s/pods/%s/exec".formatted(Meta.namespace(pod), Meta.name(pod));
    String query =
        "?stdin=true&stdout=true&stderr=true&container="
            + container
            + command.stream()
                .map(word -> "&command=" + URLEncoder.encode(word, UTF_8))
                .collect(joining());
    try {
      socket =
          api.client()
              .getHttpClient()
              .newWebSocketBuilder()
              .uri(URI.create(URLUtils.join(api.client().getMasterUrl().toString(), path) + query))
              .subprotocol(PROTOCOL)
              .connectTimeout(SILENCE.toSeconds(), TimeUnit.SECONDS)
              .buildAsync(new Receiver())
              .get(SILENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      throw interrupted();
    } catch (ExecutionException | TimeoutException e) {
      throw refusal(e);
    }
    for (int i = 0; i < MESSAGES_AHEAD; i++) {
      socket.request();
    }
  }

  /** Returns its standard output. That never ends, but fails with why the program has. */
  public InputStream output() {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        return awaitOutput().get() & 0xff;
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        if (length == 0) {
          return 0;
        }
        int count = Math.min(length, awaitOutput().remaining());
        unread.get(bytes, offset, count);
        return count;
      }
    };
  }

  public OutputStream input() {
    return new OutputStream() {
      @Override
      public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int done = 0; done < length; done += LONGEST_MESSAGE) {
          int count = Math.min(length - done, LONGEST_MESSAGE);
          send(ByteBuffer.allocate(1 + count).put(INPUT).put(bytes, offset + done, count).flip());
        }
      }
    };
  }

  /** Ends the program's input. */
  @Override
  public void close() {
    socket.sendClose(1000, "");
  }

  private ByteBuffer awaitOutput() throws IOException {
    while (!unread.hasRemaining()) {
      ByteBuffer message;
      try {
        message = messages.poll(SILENCE.toSeconds(), TimeUnit.SECONDS);
      } catch (InterruptedException e) {
        throw interrupted();
      }
      if (message == null) {
        throw broken("has been silent for " + SILENCE.toSeconds() + " s");
      } else if (!message.hasRemaining()) {
        throw broken("has ended");
      }
      socket.request();
      if (message.get() == OUTPUT) {
        unread = message;
      } else if (complaints.length() < LONGEST_COMPLAINT) {
        complaints.append(UTF_8.decode(message));
      }
    }
    return unread;
  }

  /** The JDK takes one message at a time. */
  private void send(ByteBuffer message) throws IOException {
    if (ended || !socket.send(message)) {
      throw broken("has ended");
    }
    long began = System.nanoTime();
    while (socket.queueSize() > 0 && !ended) {
      if (System.nanoTime() - began > SILENCE.toNanos()) {
        throw broken("has taken nothing for " + SILENCE.toSeconds() + " s");
      }
      try {
        Thread.sleep(1);
      } catch (InterruptedException e) {
        throw interrupted();
      }
    }
  }

  private IOException broken(String how) {
    String words = complaints.toString().strip();
    return new IOException(
        "the connection to %s %s%s".formatted(subject, how, words.isEmpty() ? "" : ": " + words));
  }

  private StorageException refusal(Exception error) {
    String what = "cannot run a program in " + subject;
    Throwable last = error;
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      if (cause instanceof WebSocketHandshakeException handshake) {
        int code = handshake.getResponse().code();
        return code == 401 || code == 403
            ? ErrorKind.DENIED.error("%s: that takes the rights get and create on pods/exec", what)
            : ErrorKind.UNAVAILABLE.error(
                "%s: the API server, or a proxy before it, answers a WebSocket with status %d",
                what, code);
      }
      last = cause;
    }
    return ErrorKind.UNAVAILABLE
        .error("%s: the API server is not available", what)
        .withDetail(last.toString());
  }

  private static InterruptedIOException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException("interrupted");
  }

  /** Queues the messages, and at the end an empty one. */
  private final class Receiver implements WebSocket.Listener {
    @Override
    public void onMessage(WebSocket from, ByteBuffer bytes) {
      if (bytes.hasRemaining()) {
        // Some transports use the buffer again.
        messages.add(ByteBuffer.allocate(bytes.remaining()).put(bytes).flip());
      } else {
        from.request();
      }
    }

    @Override
    public void onClose(WebSocket from, int code, String reason) {
      end();
    }

    @Override
    public void onError(WebSocket from, Throwable error) {
      end();
    }

    private void end() {
      ended = true;
      messages.add(ByteBuffer.allocate(0));
    }
  }
}
