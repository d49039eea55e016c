package io.davit.core.internal.audit;

import io.davit.api.ErrorKind;
import io.davit.api.Pool;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.claims.PoolInfo;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.support.Threads;
import io.davit.core.internal.volumes.RoutedVolumes;
import io.davit.core.internal.volumes.StandardKeys;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Asks every class for its pools, all at once so that a back end which hangs delays no other. */
public final class PoolSurvey {
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private record Row(
      String plugin, List<String> classes, Optional<Pool> pool, Optional<StorageException> failure)
      implements PoolInfo {
    Row sharedWith(Row other) {
      List<String> both =
          Stream.concat(classes.stream(), other.classes.stream()).distinct().sorted().toList();
      return new Row(plugin, both, pool, failure);
    }

    /** A failure stays with its class, since nothing says which pool it would have named. */
    List<Object> key() {
      return List.of(plugin, pool.<Object>map(Pool::name).orElse(classes));
    }
  }

  private final Davit runtime;
  private final Volumes brief;

  public PoolSurvey(Davit runtime, Consumer<String> notices) {
    this.runtime = runtime;
    brief = RoutedVolumes.within(runtime, PATIENCE).withNotices(notices);
  }

  public List<PoolInfo> of(List<ClassObject> classes) {
    ExecutorService threads = Threads.onDemand("pools");
    try {
      Map<List<Object>, Row> rows = new LinkedHashMap<>();
      classes.stream()
          .filter(ClassObject::provisions)
          .map(each -> CompletableFuture.supplyAsync(() -> ask(each), threads))
          .toList()
          .forEach(
              answer -> answer.join().forEach(row -> rows.merge(row.key(), row, Row::sharedWith)));
      return rows.values().stream()
          .sorted(Comparator.comparing(Row::plugin).thenComparing(row -> row.classes().get(0)))
          .map(PoolInfo.class::cast)
          .toList();
    } finally {
      threads.shutdownNow();
    }
  }

  private List<Row> ask(ClassObject storageClass) {
    String provisioner = storageClass.provisioner();
    String plugin = runtime.findPlugin(provisioner).map(PluginStatus::id).orElse(provisioner);
    List<String> name = List.of(storageClass.name());
    try {
      VolumeSpec request = storageClass.specBuilder(storageClass.name()).build();
      if (StandardKeys.of(request.parameters()).hasProvisionerSecretPerVolume()) {
        throw ErrorKind.UNSUPPORTED.error(
            "each claim has a Secret of its own, so there is none to ask with");
      }
      List<Row> rows =
          brief.room(request).stream()
              .map(room -> new Row(plugin, name, Optional.of(room.pool()), Optional.empty()))
              .toList();
      if (rows.isEmpty()) {
        throw ErrorKind.NOT_FOUND.error("its back end names no pool");
      }
      return rows;
    } catch (StorageException e) {
      return List.of(new Row(plugin, name, Optional.empty(), Optional.of(e)));
    }
  }
}
