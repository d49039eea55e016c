package io.davit.lab.support;

import static org.awaitility.Awaitility.await;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.WellKnownNames;
import java.io.File;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A leading {@code davit controller} with its default settings, whose threads are counted. */
public final class WatchedController implements AutoCloseable {
  private static final AtomicInteger PORTS = new AtomicInteger(9770);

  private final int port = PORTS.getAndIncrement();
  private final ScheduledExecutorService sampler = Executors.newSingleThreadScheduledExecutor();
  private final AtomicInteger mostThreads = new AtomicInteger();
  private final String namespace;
  private final Shell.Running running;

  /** Returns once it is ready. */
  public WatchedController(Path kubeconfig, String namespace) {
    this.namespace = namespace;
    running =
        new Archive(Archive.labState("controller-home-" + port))
            .start(
                "controller",
                "--kubeconfig=" + kubeconfig,
                "--namespace=" + namespace,
                "--http=127.0.0.1:" + port);
    File threads = new File("/proc/" + running.process().pid() + "/task");
    Future<?> unused =
        sampler.scheduleWithFixedDelay(
            () -> mostThreads.accumulateAndGet(threads.list().length, Math::max),
            0,
            20,
            TimeUnit.MILLISECONDS);
    await().atMost(Duration.ofMinutes(3)).until(() -> terms() > 0 && status("/readyz") == 200);
  }

  /** Returns the HTTP status of a page, or 0 if there is no answer. */
  public int status(String path) {
    try {
      URI page = URI.create("http://127.0.0.1:" + port + path);
      return ((HttpURLConnection) page.toURL().openConnection()).getResponseCode();
    } catch (IOException e) {
      return 0;
    }
  }

  /** Returns the most threads that the kernel has shown for it, looking every 20 ms. */
  public int mostThreads() {
    return mostThreads.get();
  }

  public long terms() {
    return logged("this controller is the leader");
  }

  public long leasesLost() {
    return logged("has lost the Lease");
  }

  private long logged(String words) {
    return running.output().lines().filter(line -> line.contains(words)).count();
  }

  /** Kills it, and removes its Lease so that the next one need not wait. */
  @Override
  public void close() throws IOException {
    sampler.shutdownNow();
    running.close();
    Files.writeString(Archive.labState("controller-" + port + ".log"), running.output());
    Cluster.API.delete(ApiResource.LEASE, namespace, WellKnownNames.LEASE);
  }
}
