package io.davit.lab.bench;

import static org.awaitility.Awaitility.await;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import java.time.Duration;

/** A {@code davit controller} that has just begun to lead, and has served nothing. */
final class MeasuredController implements AutoCloseable {
  private final Shell.Running running =
      new Archive(Archive.labState("controller-home"))
          .start("controller", "--kubeconfig=" + Cluster.ADMIN_KUBECONFIG, "--http=127.0.0.1:9001");

  MeasuredController() {
    awaitLine("working on");
  }

  void awaitLine(String text) {
    await()
        .atMost(Duration.ofMinutes(10))
        .pollInterval(Duration.ofMillis(50))
        .failFast(() -> !running.process().isAlive())
        .until(() -> running.output().contains(text));
  }

  long pid() {
    return running.process().pid();
  }

  /** Stops it gently, so that it hands its Lease on. */
  @Override
  public void close() {
    running.process().destroy();
    running.finish();
  }
}
