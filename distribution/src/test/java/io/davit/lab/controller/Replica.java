package io.davit.lab.controller;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A {@code davit controller} process. Its log is kept with the lab's. */
final class Replica implements AutoCloseable {
  static final Archive DAVIT = new Archive(Archive.labState("controller-home"));

  private static final AtomicInteger PORTS = new AtomicInteger(9870);

  private final int port = PORTS.getAndIncrement();
  private final Shell.Running running;

  /** Its own, as in a pod: in a shared one, a frozen replica would keep its volumes locked. */
  final Path home = Archive.labState("controller-home-" + port);

  Replica(String... options) {
    List<String> arguments = new ArrayList<>(List.of("controller", "--http", "127.0.0.1:" + port));
    arguments.addAll(List.of("--kubeconfig", ClusterFixture.KUBECONFIG.toString()));
    arguments.addAll(List.of(options));
    running = new Archive(home).start(arguments.toArray(String[]::new));
  }

  Replica ready() {
    ClusterFixture.eventually(() -> assertThat(fetch("/readyz")).as("%s", log()).isEqualTo("ok\n"));
    return this;
  }

  boolean isLeader() {
    return fetch("/metrics").contains("davit_controller_leader 1");
  }

  /** Returns a page, or why there is none. */
  String fetch(String path) {
    try {
      HttpURLConnection connection =
          (HttpURLConnection)
              URI.create("http://127.0.0.1:" + port + path).toURL().openConnection();
      try (InputStream body = connection.getInputStream()) {
        return new String(body.readAllBytes(), UTF_8);
      }
    } catch (IOException e) {
      return e.toString();
    }
  }

  String log() {
    return running.output();
  }

  void kill() {
    running.close();
  }

  void signal(String name) {
    Shell.bash("kill -" + name + " " + running.process().pid());
  }

  /** Sends SIGTERM, and returns how it ended. */
  Shell.Result terminate() {
    running.process().destroy();
    return running.finish();
  }

  @Override
  public void close() {
    terminate();
    try {
      Files.writeString(Archive.labState("controller-" + port + ".log"), log());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
