package io.davit.lab.support;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Patch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;

/**
 * What a cluster needs for snapshots: the CRDs and a snapshot-controller. Both are the lab's own,
 * unless {@code LAB_SNAPSHOT_CRDS} names a folder and {@code LAB_SNAPSHOT_CONTROLLER} a program.
 */
public final class SnapshotSupport implements AutoCloseable {
  private static final String CRDS =
      variable("LAB_SNAPSHOT_CRDS")
          .orElse(Archive.ROOT.resolve("lab/servers/snapshot-crds.yaml").toString());

  private final Runnable stopController;

  private SnapshotSupport(Runnable stopController) {
    this.stopController = stopController;
  }

  public static SnapshotSupport install() {
    Cluster.kubectl("create", "--validate=false", "-f", CRDS).ok();
    Cluster.kubectl("wait", "--for=condition=Established", "-f", CRDS).ok();
    await().until(() -> Cluster.API.has(ApiResource.SNAPSHOT_CONTENT));
    return new SnapshotSupport(
        variable("LAB_SNAPSHOT_CONTROLLER")
            .map(SnapshotSupport::start)
            .orElseGet(() -> new SnapshotControllerStandIn()::close));
  }

  private static Runnable start(String program) {
    Shell.Running running =
        Shell.start(List.of(program, "--kubeconfig=" + Cluster.ADMIN_KUBECONFIG, "--v=2"), "");
    return () -> {
      running.close();
      try {
        Files.writeString(
            Archive.labState("snapshot-controller-" + running.process().pid() + ".log"),
            running.output());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    };
  }

  private static Optional<String> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
  }

  /** Stops the snapshot-controller, and leaves the CRDs and their objects. */
  public void stopController() {
    stopController.run();
  }

  /** Stops the snapshot-controller, and removes the CRDs with whatever a failed test has left. */
  @Override
  public void close() {
    try {
      stopController.run();
    } finally {
      for (ApiResource kind : List.of(ApiResource.SNAPSHOT, ApiResource.SNAPSHOT_CONTENT)) {
        for (ObjectNode left : Cluster.API.list(kind, "")) {
          Cluster.API.patch(kind, left, new Patch().finalizers(List.of()).json());
        }
      }
      Cluster.kubectl("delete", "--timeout=60s", "-f", CRDS).ok();
    }
  }
}
