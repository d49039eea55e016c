package io.davit.core.internal;

import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Node;
import io.davit.core.Operation;
import io.davit.core.StagedVolume;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.loading.LoadedPlugin;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Looks for what would stop this node from mounting, and for mounts that have broken. */
record Diagnosis(PluginInvoker invoker, Node node) {
  List<String> problems() {
    List<String> problems = new ArrayList<>();
    if (!invoker.host().privileged()) {
      problems.add(
          "this process may not mount (it needs root): only local directories work, as links");
    }
    invoker.plugins().statuses().stream()
        .filter(status -> status.failure().isPresent())
        .forEach(status -> problems.add(status.toString()));
    problems.addAll(invoker.plugins().conflicts());
    for (LoadedPlugin plugin : invoker.plugins().all()) {
      collect(
          problems,
          "plugin " + plugin.id(),
          () -> invoker.call(plugin.id(), Operation.INSPECT, plugin.id(), Diagnosis::ofPlugin));
    }
    for (StagedVolume staged : node.staged()) {
      Volume volume = staged.volume();
      if (staged.targets().isEmpty()) {
        problems.add(
            "volume "
                + volume.name()
                + " is staged with no target: mount and unmount it to release it");
      }
      for (Path target : staged.targets()) {
        collect(
            problems,
            "the mount of volume " + volume.name() + " at " + target,
            () ->
                node.usage(volume.driver(), volume.handle(), target).problem().stream()
                    .map(problem -> "broken (" + problem + "): mount it again, or unmount it")
                    .toList());
      }
    }
    return problems;
  }

  private static List<String> ofPlugin(PluginCall call) {
    return Stream.concat(
            call.plugin().info().programs().stream()
                .filter(program -> !call.host().commands().has(program))
                .map(program -> "the program " + program + " is not installed"),
            call.plugin().diagnose().stream())
        .toList();
  }

  private static void collect(List<String> problems, String subject, Supplier<List<String>> check) {
    try {
      check.get().forEach(problem -> problems.add(subject + ": " + problem));
    } catch (StorageException e) {
      problems.add(subject + ": " + e.getMessage());
    }
  }
}
