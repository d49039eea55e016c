package io.davit.core.internal.node;

import io.davit.api.DevicePaths;
import io.davit.api.PathKeeper;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.MountEntry;
import io.davit.core.MountHealth;
import io.davit.core.Operation;
import io.davit.core.StagedVolume;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.calls.Subject;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.node.MountLooks.Spot;
import io.davit.core.internal.support.Threads;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.slf4j.LoggerFactory;

/** Finds how every volume on this node fares. It takes no lock and changes nothing. */
final class HealthSurvey {
  private static final Duration PROMPT = Duration.ofSeconds(2);
  private static final Duration PATIENCE = Duration.ofSeconds(5);
  private static final Duration PATHS_LIMIT = Duration.ofSeconds(30);

  private record Found(
      String pluginId,
      StagedVolume staged,
      State state,
      Optional<String> problem,
      Optional<DevicePaths> paths,
      OptionalLong availableBytes,
      String mountId)
      implements MountHealth {}

  private final PluginInvoker invoker;
  private final NodeRecords records;
  private final MountLooks looks;
  private final Executor askers = Threads.onDemand("paths");
  private final Map<String, Future<Map<Path, DevicePaths>>> asked = new ConcurrentHashMap<>();

  HealthSurvey(PluginInvoker invoker, NodeRecords records) {
    this.invoker = invoker.unheard().with(invoker.options().withTimeout(PATHS_LIMIT));
    this.records = records;
    looks = new MountLooks(invoker.host().commands(), PROMPT, PATIENCE);
  }

  List<MountHealth> run() {
    try {
      return survey();
    } catch (InterruptedException e) {
      throw CallScope.interrupted();
    }
  }

  /** Returns the paths alone, by staging path. It looks at no mount, and waits for each plugin. */
  Map<Path, DevicePaths> paths() {
    List<NodeRecord> live =
        records.all().stream().filter(new MountVerdicts(invoker.host())::isLive).toList();
    Map<Path, DevicePaths> byDevice = new HashMap<>();
    devicesByPlugin(live).forEach((plugin, devices) -> byDevice.putAll(ask(plugin, devices)));
    Map<Path, DevicePaths> all = new HashMap<>();
    for (NodeRecord record : live) {
      record.device.map(byDevice::get).ifPresent(paths -> all.put(record.stagingPath, paths));
    }
    return all;
  }

  private List<MountHealth> survey() throws InterruptedException {
    List<NodeRecord> all = records.all();
    if (all.isEmpty()) {
      return List.of();
    }
    long began = System.nanoTime();
    MountVerdicts before = new MountVerdicts(invoker.host());
    // The mounts of one server hang together, so they had best share a batch.
    List<NodeRecord> live =
        all.stream()
            .filter(before::isLive)
            .sorted(
                Comparator.comparing(
                    record -> before.mountOf(record).map(MountEntry::source).orElse("")))
            .toList();
    List<Future<Map<Path, DevicePaths>>> answers = askForPaths(live);
    Map<Spot, Probe.Reading> readings =
        looks.read(live.stream().flatMap(record -> before.spot(record).stream()).toList());
    Map<Path, DevicePaths> paths = new HashMap<>();
    for (Future<Map<Path, DevicePaths>> answer : answers) {
      MountLooks.await(answer, began, PATIENCE).ifPresent(paths::putAll);
    }

    List<MountHealth> found = new ArrayList<>();
    MountVerdicts after = null;
    for (NodeRecord record : live) {
      Probe.Reading reading = before.judge(record, before.spot(record).map(readings::get));
      Optional<DevicePaths> own = record.device.map(paths::get);
      MountHealth health = health(record, reading, own, before.mountId(record));
      if (health.state() == MountHealth.State.UP) {
        found.add(health);
        continue;
      }
      // An unmount that ran beside the look is no fault.
      after = after == null ? new MountVerdicts(invoker.host()) : after;
      if (records.find(record.pluginId, record.volume.handle()).filter(after::isLive).isPresent()) {
        found.add(health);
      }
    }
    found.sort(Comparator.comparing(health -> health.staged().volume().name()));
    return List.copyOf(found);
  }

  private static MountHealth health(
      NodeRecord record, Probe.Reading reading, Optional<DevicePaths> paths, String mountId) {
    // A file system answers from memory long after its disk has stopped.
    Optional<String> problem =
        reading
            .problem()
            .or(() -> paths.filter(all -> all.working().isEmpty()).map(all -> Probe.NO_PATH));
    MountHealth.State broken =
        reading.dead() ? MountHealth.State.DEAD : MountHealth.State.UNAVAILABLE;
    return new Found(
        record.pluginId,
        record,
        problem.isEmpty() ? MountHealth.State.UP : broken,
        problem,
        paths,
        problem.isEmpty() && !record.isRaw()
            ? OptionalLong.of(reading.availableBytes())
            : OptionalLong.empty(),
        mountId);
  }

  private static Map<String, Map<Path, Volume>> devicesByPlugin(List<NodeRecord> live) {
    Map<String, Map<Path, Volume>> byPlugin = new HashMap<>();
    for (NodeRecord record : live) {
      record.device.ifPresent(
          device ->
              byPlugin
                  .computeIfAbsent(record.pluginId, unused -> new HashMap<>())
                  .put(device, record.volume));
    }
    return byPlugin;
  }

  /** Asks each plugin once, unless it still owes the last answer. */
  private List<Future<Map<Path, DevicePaths>>> askForPaths(List<NodeRecord> live) {
    List<Future<Map<Path, DevicePaths>>> answers = new ArrayList<>();
    devicesByPlugin(live)
        .forEach(
            (plugin, devices) ->
                answers.add(
                    asked.compute(
                        plugin,
                        (unused, last) ->
                            last == null || last.isDone()
                                ? CompletableFuture.supplyAsync(() -> ask(plugin, devices), askers)
                                : last)));
    return answers;
  }

  private Map<Path, DevicePaths> ask(String plugin, Map<Path, Volume> devices) {
    try {
      return invoker.plugins().get(plugin).find(PathKeeper.class).isEmpty()
          ? Map.of()
          : invoker.call(
              plugin,
              Operation.INSPECT,
              Subject.other("paths"),
              call -> NodeRequests.pathsOf(call, devices));
    } catch (StorageException e) {
      LoggerFactory.getLogger(HealthSurvey.class)
          .debug("the paths of plugin {} are not known: {}", plugin, e.getMessage());
      return Map.of();
    }
  }
}
