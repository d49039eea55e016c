package io.davit.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.Usage;
import io.davit.core.claims.MountInfo;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;

/**
 * What {@code get mounts} prints: each target on this node, whether it works, and what it holds.
 */
final class MountList {
  private MountList() {}

  static void print(List<MountInfo> mounts, Output output, DavitCommand davit) {
    if (output != Output.TABLE) {
      output.print(Json.array(mounts.stream().map(MountList::describe).toList()), davit.out());
    } else if (mounts.isEmpty()) {
      davit.err().println("none found");
    } else {
      printTable(mounts, davit.out());
    }
  }

  static void printTable(List<MountInfo> mounts, PrintWriter out) {
    Table table = new Table(List.of("TARGET", "CLAIM", "VOLUME", "MODE", "STATE", "USED"));
    for (MountInfo mount : mounts) {
      table.add(
          List.of(
              mount.target().toString(),
              mount.claim().map(ObjectRef::toString).orElse(""),
              mount.volume().name(),
              mount.isReadOnly() ? "ro" : "rw",
              state(mount),
              usedBytes(mount).map(Amounts::bytes).orElse("")));
    }
    table.print(out);
  }

  private static String state(MountInfo mount) {
    return mount
        .problem()
        .map("broken: "::concat)
        .or(() -> mount.paths().filter(paths -> !paths.lost().isEmpty()).map(Object::toString))
        .orElse("ok");
  }

  private static ObjectNode describe(MountInfo mount) {
    ObjectNode json = Json.object().put("target", mount.target().toString());
    mount.claim().ifPresent(claim -> json.put("claim", claim.toString()));
    json.put("volume", mount.volume().name())
        .put("driver", mount.volume().driver())
        .put("readOnly", mount.isReadOnly());
    mount.problem().ifPresent(problem -> json.put("problem", problem));
    mount
        .paths()
        .ifPresent(
            paths ->
                paths.lost().forEach(json.put("paths", paths.count()).putArray("lostPaths")::add));
    mount
        .usage()
        .ifPresent(
            usage ->
                json.put("totalBytes", usage.totalBytes())
                    .put("usedBytes", usedBytes(mount).orElse(null)));
    return json;
  }

  private static Optional<Long> usedBytes(MountInfo mount) {
    return mount.usage().filter(Usage::isMeasured).map(Usage::usedBytes);
  }
}
