package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.kubernetes.ClusterMount;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;

/** What {@code get mounts} prints for a cluster. */
final class ClusterMountList {
  private ClusterMountList() {}

  static void printTable(List<ClusterMount> mounts, PrintWriter out) {
    Table table = new Table(List.of("NODE", "CLAIM", "POD", "VOLUME", "MODE", "USED", "HEALTH"));
    for (ClusterMount mount : mounts) {
      table.add(
          List.of(
              mount.node(),
              mount.claim().map(ObjectRef::toString).orElse(""),
              mount.pod().map(ObjectRef::name).orElse(""),
              mount.volumeName().or(mount::target).orElse(""),
              mount.target().map(any -> mount.isReadOnly() ? "ro" : "rw").orElse(""),
              usedBytes(mount).map(Amounts::bytes).orElse(""),
              mount.health() + mount.reason().map(": "::concat).orElse("")));
    }
    table.print(out);
  }

  static ObjectNode describe(ClusterMount mount) {
    return Json.object()
        .put("node", mount.node())
        .put("target", mount.target().orElse(null))
        .put("claim", mount.claim().map(ObjectRef::toString).orElse(null))
        .put("pod", mount.pod().map(ObjectRef::name).orElse(null))
        .put("volume", mount.volumeName().orElse(null))
        .put("readOnly", mount.target().map(any -> mount.isReadOnly()).orElse(null))
        .put("usedBytes", usedBytes(mount).orElse(null))
        .put("health", mount.health().toString())
        .put("reason", mount.reason().orElse(null));
  }

  private static Optional<Long> usedBytes(ClusterMount mount) {
    return mount.usedBytes().stream().boxed().findAny();
  }
}
