package io.davit.core.internal.node;

import io.davit.api.DevicePaths;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Node;
import io.davit.core.StagedVolume;
import io.davit.core.Usage;
import io.davit.core.Volumes;
import io.davit.core.internal.support.Threads;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Predicate;

/** Checks a node's mounts side by side, so that one which hangs delays no other. */
public final class MountSurvey {
  public static final Duration PATIENCE = Duration.ofSeconds(10);

  /** Each check is a program of its own. */
  private static final int MOST_AT_ONCE = 32;

  /** One target, with its usage if it works and was measured. */
  public record Checked(
      StagedVolume staged,
      Path target,
      Optional<Usage> usage,
      Optional<String> problem,
      Optional<DevicePaths> paths) {
    /** A file system answers from memory long after its disk has lost its last path. */
    Checked with(DevicePaths own) {
      return problem.isEmpty() && own.working().isEmpty()
          ? new Checked(
              staged, target, Optional.empty(), Optional.of(Probe.NO_PATH), Optional.of(own))
          : new Checked(staged, target, usage, problem, Optional.of(own));
    }
  }

  private MountSurvey() {}

  /** Returns the targets of the wanted volumes, in order. */
  public static List<Checked> of(Volumes runtime, Predicate<Volume> wanted, boolean measure) {
    Node node = runtime.withTimeout(PATIENCE).node();
    ExecutorService threads = Executors.newFixedThreadPool(MOST_AT_ONCE, Threads.named("mounts"));
    try {
      List<CompletableFuture<Checked>> checks = new ArrayList<>();
      for (StagedVolume staged : node.staged()) {
        if (wanted.test(staged.volume())) {
          for (Path target : staged.targets()) {
            checks.add(
                CompletableFuture.supplyAsync(() -> check(node, staged, target, measure), threads));
          }
        }
      }
      Map<Path, DevicePaths> byStagingPath =
          checks.isEmpty() ? Map.of() : VolumeMounts.of(node).paths();
      return checks.stream()
          .map(CompletableFuture::join)
          .map(
              checked ->
                  Optional.ofNullable(byStagingPath.get(checked.staged().stagingPath()))
                      .map(checked::with)
                      .orElse(checked))
          .sorted(Comparator.comparing(checked -> checked.target().toString()))
          .toList();
    } finally {
      threads.shutdownNow();
    }
  }

  private static Checked check(Node node, StagedVolume staged, Path target, boolean measure) {
    Volume volume = staged.volume();
    Optional<Usage> usage = Optional.empty();
    Optional<String> problem;
    try {
      if (measure) {
        Usage measured = node.usage(volume.driver(), volume.handle(), target);
        problem = measured.problem();
        usage = problem.isEmpty() ? Optional.of(measured) : usage;
      } else {
        problem = node.problem(volume.driver(), volume.handle(), target);
      }
    } catch (StorageException e) {
      problem = Optional.of(e.getMessage());
    }
    return new Checked(staged, target, usage, problem, Optional.empty());
  }
}
