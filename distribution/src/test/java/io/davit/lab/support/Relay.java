package io.davit.lab.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Passes TCP connections on to the lab's API server, and can drop them without a word. */
public final class Relay implements AutoCloseable {
  private static final int API_PORT = 6443;

  private final ServerSocket listener;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Link> links = new CopyOnWriteArrayList<>();

  private static final class Link {
    final Socket client;
    final Socket server;
    volatile boolean silent;

    Link(Socket client) throws IOException {
      this.client = client;
      server = new Socket(InetAddress.getLoopbackAddress(), API_PORT);
      client.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
    }

    void copy(Socket from, Socket to) {
      byte[] buffer = new byte[16 << 10];
      try {
        for (int count; (count = from.getInputStream().read(buffer)) >= 0 && !silent; ) {
          to.getOutputStream().write(buffer, 0, count);
        }
      } catch (IOException closed) {
        // The same as the end of the stream.
      }
      if (!silent) {
        close();
      }
    }

    void close() {
      try (client;
          server) {
        silent = true;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  public Relay() throws IOException {
    listener = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
    threads.execute(this::accept);
  }

  /** Writes a copy of a kubeconfig that leads through this relay. */
  public Path kubeconfig(Path direct) throws IOException {
    int port = listener.getLocalPort();
    return Files.writeString(
        Archive.labState("relay-" + port + ".kubeconfig"),
        Files.readString(direct).replace("127.0.0.1:" + API_PORT, "127.0.0.1:" + port));
  }

  /** Passes nothing more on the present connections, not even their end. New ones work. */
  public void silenceConnections() {
    links.forEach(link -> link.silent = true);
  }

  private void accept() {
    try {
      while (true) {
        Link link = new Link(listener.accept());
        links.add(link);
        threads.execute(() -> link.copy(link.client, link.server));
        threads.execute(() -> link.copy(link.server, link.client));
      }
    } catch (IOException e) {
      if (!listener.isClosed()) {
        throw new UncheckedIOException(e);
      }
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    links.forEach(Link::close);
    threads.shutdownNow();
  }
}
