package io.davit.csi;

import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Node;
import io.davit.core.StagedVolume;
import io.davit.core.Usage;
import io.davit.core.Volumes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One driver's staged volumes by id, as its Node service and the {@link MountWatch} share them. */
final class StagedVolumes {
  private static final Logger LOG = LoggerFactory.getLogger(StagedVolumes.class);

  /** Well below kubelet's two minutes, so that it hears of a mount that hangs. */
  private static final Duration INSPECTION = Duration.ofSeconds(30);

  private static final Duration FRESH = Duration.ofSeconds(5);

  private record Stage(Path path, long endedAt) {}

  private final Driver driver;
  private final VolumeLookup lookup;
  private final Map<String, StagedMemory> memories = new ConcurrentHashMap<>();
  private final Map<String, Stage> justStaged = new ConcurrentHashMap<>();

  StagedVolumes(Driver driver, VolumeLookup lookup) {
    this.driver = driver;
    this.lookup = lookup;
  }

  Optional<Volume> find(String id) {
    return driver
        .runtime()
        .node()
        .staged(driver.id(), id)
        .map(StagedVolume::volume)
        .filter(volume -> volume.driver().equals(driver.name()));
  }

  /** Notes that a stage has just looked a volume up, and found or made its mount sound. */
  void staged(String id, Path path) {
    justStaged.put(id, new Stage(path, System.nanoTime()));
  }

  /** Returns true once for each stage, if it is asked soon afterwards. */
  boolean takeJustStaged(String id, Path path) {
    Stage stage = justStaged.remove(id);
    return stage != null
        && stage.path().equals(path)
        && System.nanoTime() - stage.endedAt() < FRESH.toNanos();
  }

  boolean isBusy(String id) {
    return driver.calls().isBusy(id);
  }

  StagedMemory memoryOf(String id) {
    return memories.computeIfAbsent(id, unused -> new StagedMemory());
  }

  /** Returns the runtime with the secrets that a volume was staged with, if any are known. */
  Volumes runtimeFor(String id) {
    return Optional.ofNullable(memories.get(id))
        .flatMap(StagedMemory::withSecrets)
        .orElse(driver.runtime());
  }

  void keepSecrets(String id, Volumes runtime) {
    memories.compute(
        id,
        (unused, known) -> {
          StagedMemory memory = known == null ? new StagedMemory() : known;
          memory.keep(runtime);
          return memory;
        });
  }

  /** Forgets a volume after an unstage, unless it has another staging path. */
  void unstaged(String id) {
    justStaged.remove(id);
    if (memories.containsKey(id) && find(id).isEmpty()) {
      memories.remove(id);
    }
  }

  /** Drops what a look has left behind after an unstage. Only an unstage drops secrets. */
  void forget(String id, StagedMemory memory) {
    memories.computeIfPresent(
        id, (unused, known) -> known == memory && known.withSecrets().isEmpty() ? null : known);
  }

  Node inspector() {
    return driver.runtime().withTimeout(INSPECTION).node();
  }

  Usage measure(String id, Path path) {
    Usage usage = inspector().usage(driver.id(), id, path);
    memoryOf(id).note(usage);
    return usage;
  }

  /** Repairs a dead mount with today's servers or, if they cannot be looked up, the known ones. */
  boolean repair(Volume staged, MountOwners owners) {
    Volume volume = staged;
    try {
      volume =
          lookup
              .find(staged)
              .filter(recorded -> recorded.name().equals(staged.name()))
              .map(recorded -> recorded.toBuilder().attributes(staged.attributes()).build())
              .orElse(staged);
    } catch (StorageException e) {
      LOG.debug("volume {} is repaired as it was staged: {}", staged.name(), e.getMessage());
    }
    return runtimeFor(staged.handle()).node().repair(volume, () -> owners.confirmAttached(staged));
  }

  void restorePaths(String id) {
    runtimeFor(id).node().restorePaths(driver.id(), id);
  }
}
