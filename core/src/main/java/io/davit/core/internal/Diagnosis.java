package io.davit.core.internal;

import io.davit.api.DevicePaths;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Node;
import io.davit.core.Operation;
import io.davit.core.PluginStatus;
import io.davit.core.Problem;
import io.davit.core.Problem.Kind;
import io.davit.core.StagedVolume;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.calls.Subject;
import io.davit.core.internal.loading.LoadedPlugin;
import io.davit.core.internal.node.ForgottenFreezes;
import io.davit.core.internal.node.VolumeMounts;
import io.davit.core.internal.volumes.HomeCopies;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Looks for what would stop this node from mounting, for broken mounts and for stuck copies. */
record Diagnosis(PluginInvoker invoker, Node node) {
  List<Problem> problems() {
    List<Problem> problems = new ArrayList<>();
    String nodeName = invoker.host().nodeName();
    if (!invoker.host().privileged()) {
      problems.add(
          Problem.of(
              Kind.NOT_PRIVILEGED,
              nodeName,
              "this process may not mount (it needs root): only local directories work, as links"));
    }
    invoker.plugins().statuses().stream()
        .filter(status -> status.state() == PluginStatus.State.FAILED)
        .forEach(
            status -> problems.add(Problem.of(Kind.PLUGIN_FAILED, status.id(), status.toString())));
    for (String conflict : invoker.plugins().conflicts()) {
      problems.add(Problem.of(Kind.PLUGIN_CONFLICT, nodeName, conflict));
    }
    for (LoadedPlugin plugin : invoker.plugins().all()) {
      problems.addAll(ofPlugin(plugin.id()));
    }
    problems.addAll(new ForgottenFreezes(invoker.host().home()).problems());
    try {
      problems.addAll(unfinishedCopies());
    } catch (StorageException e) {
      problems.add(
          Problem.of(Kind.OTHER, "", "a snapshot's record is unreadable: " + e.getMessage()));
    }
    Map<Path, DevicePaths> paths = VolumeMounts.of(node).paths();
    for (StagedVolume staged : node.staged()) {
      Volume volume = staged.volume();
      DevicePaths own = paths.get(staged.stagingPath());
      if (own != null && !own.lost().isEmpty()) {
        problems.add(
            Problem.of(
                Kind.LOST_PATH,
                volume.name(),
                "the disk of volume %s has %s: check the network and the server"
                    .formatted(volume.name(), own)));
      }
      if (staged.targets().isEmpty()) {
        problems.add(
            Problem.of(
                Kind.STAGED_WITHOUT_TARGET,
                volume.name(),
                "volume %s is staged with no target: mount and unmount it to release it"
                    .formatted(volume.name())));
      }
      staged.targets().forEach(target -> ofMount(volume, target).ifPresent(problems::add));
    }
    return problems;
  }

  /** Only the application that asked for these can go on with them. */
  private List<Problem> unfinishedCopies() {
    HomeCopies home = new HomeCopies(invoker.host());
    List<Problem> problems = new ArrayList<>();
    for (HomeCopies.DirectSnapshot snapshot : home.snapshots()) {
      String name = snapshot.name();
      if (snapshot.taken().isEmpty()) {
        problems.add(
            Problem.of(
                Kind.UNFINISHED_SNAPSHOT,
                name,
                "snapshot %s is unfinished; the application that began it must take it again, or abandon it"
                    .formatted(name)));
      } else if (snapshot.deleting()) {
        problems.add(
            Problem.of(
                Kind.UNFINISHED_DELETE,
                name,
                "deletion of snapshot %s is unfinished; the application that took it must delete it again"
                    .formatted(name)));
      }
    }
    for (HomeCopies.DirectCopy copy : home.unfinishedCopies()) {
      problems.add(
          Problem.of(
              Kind.UNFINISHED_COPY,
              copy.name(),
              "the copy of %s into volume %s is unfinished; the application that began it must provision it again, or abandon it"
                  .formatted(copy.source(), copy.name())));
    }
    return problems;
  }

  private List<Problem> ofPlugin(String id) {
    try {
      return invoker.call(id, Operation.INSPECT, Subject.other(id), Diagnosis::ask);
    } catch (StorageException e) {
      return List.of(aboutPlugin(Kind.PLUGIN_UNHEALTHY, id, e.getMessage()));
    }
  }

  private static List<Problem> ask(PluginCall call) {
    String id = call.plugin().id();
    return Stream.concat(
            call.plugin().info().programs().stream()
                .filter(program -> !call.host().commands().has(program))
                .map(program -> "the program " + program + " is not installed")
                .map(text -> aboutPlugin(Kind.MISSING_PROGRAM, id, text)),
            call.plugin().diagnose().stream()
                .map(text -> aboutPlugin(Kind.PLUGIN_UNHEALTHY, id, text)))
        .toList();
  }

  private static Problem aboutPlugin(Kind kind, String id, String text) {
    return Problem.of(kind, id, "plugin " + id + ": " + text);
  }

  private Optional<Problem> ofMount(Volume volume, Path target) {
    Optional<String> fault;
    try {
      fault =
          node.problem(volume.driver(), volume.handle(), target)
              .map(problem -> "broken (" + problem + "): mount it again, or unmount it");
    } catch (StorageException e) {
      fault = Optional.of(e.getMessage());
    }
    return fault.map(
        text ->
            Problem.of(
                Kind.BROKEN_MOUNT,
                target.toString(),
                "the mount of volume %s at %s: %s".formatted(volume.name(), target, text)));
  }
}
