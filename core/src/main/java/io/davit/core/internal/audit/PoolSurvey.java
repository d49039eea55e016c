package io.davit.core.internal.audit;

import io.davit.api.ErrorKind;
import io.davit.api.Pool;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.claims.PoolInfo;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.support.Threads;
import io.davit.core.internal.volumes.RoutedVolumes;
import io.davit.core.internal.volumes.StandardKeys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;

/** Asks classes for their pools, all at once so that a back end which hangs delays no other. */
public final class PoolSurvey {
  static final Duration PATIENCE = Duration.ofSeconds(20);

  /** Only a large cluster, with a question for each node, has more. */
  private static final int MOST_AT_ONCE = 256;

  private record Row(
      String plugin,
      Optional<String> node,
      List<String> classes,
      Map<String, Room> rooms,
      Optional<StorageException> failure)
      implements PoolInfo {
    @Override
    public Optional<Pool> pool() {
      return rooms.values().stream().findFirst().map(Room::pool);
    }

    Row sharedWith(Row other) {
      List<String> both =
          Stream.concat(classes.stream(), other.classes.stream()).distinct().sorted().toList();
      Map<String, Room> all = new TreeMap<>(rooms);
      all.putAll(other.rooms);
      return new Row(plugin, node, both, Collections.unmodifiableMap(all), failure);
    }

    /** A failure stays with its class, since nothing says which pool it would have named. */
    List<Object> key() {
      return List.of(plugin, node, pool().<Object>map(Pool::name).orElse(classes));
    }
  }

  private final Davit runtime;
  private final Volumes brief;

  /**
   * Prepares a survey.
   *
   * @param backEnds the view of the runtime through which to ask
   */
  public PoolSurvey(Davit runtime, Volumes backEnds) {
    this.runtime = runtime;
    brief = RoutedVolumes.within(backEnds, PATIENCE);
  }

  public List<PoolInfo> of(List<ClassObject> classes) {
    return of(classes, any -> List.of(Optional.empty()));
  }

  /** Asks each class on each of its nodes, where empty means from this machine. */
  List<PoolInfo> of(
      List<ClassObject> classes, Function<ClassObject, List<Optional<String>>> nodesOf) {
    return merged(
        askAll(classes, nodesOf, this::ask, (each, e) -> failed(each, Optional.empty(), e)).stream()
            .flatMap(List::stream));
  }

  /** Returns an answer for each class and node, or one for a class whose nodes are not known. */
  static <T> List<T> askAll(
      List<ClassObject> classes,
      Function<ClassObject, List<Optional<String>>> nodesOf,
      BiFunction<ClassObject, Optional<String>, T> ask,
      BiFunction<ClassObject, StorageException, T> withoutNodes) {
    ExecutorService threads = Executors.newFixedThreadPool(MOST_AT_ONCE, Threads.named("pools"));
    try {
      List<CompletableFuture<T>> answers = new ArrayList<>();
      for (ClassObject each : classes.stream().filter(ClassObject::provisions).toList()) {
        try {
          for (Optional<String> node : nodesOf.apply(each)) {
            answers.add(CompletableFuture.supplyAsync(() -> ask.apply(each, node), threads));
          }
        } catch (StorageException e) {
          answers.add(CompletableFuture.completedFuture(withoutNodes.apply(each, e)));
        }
      }
      return answers.stream().map(CompletableFuture::join).toList();
    } finally {
      threads.shutdownNow();
    }
  }

  static VolumeSpec requestOf(ClassObject storageClass, Optional<String> node) {
    if (StandardKeys.of(storageClass.parameters()).hasProvisionerSecretPerVolume()) {
      throw ErrorKind.UNSUPPORTED.error(
          "each claim has a Secret of its own, so there is none to ask with");
    }
    VolumeSpec.Builder request = storageClass.specBuilder(storageClass.name());
    node.ifPresent(request::selectedNode);
    return request.build();
  }

  private static List<PoolInfo> merged(Stream<Row> answers) {
    Map<List<Object>, Row> rows = new LinkedHashMap<>();
    answers.forEach(row -> rows.merge(row.key(), row, Row::sharedWith));
    return rows.values().stream()
        .sorted(
            Comparator.comparing(Row::plugin)
                .thenComparing(row -> row.node().orElse(""))
                .thenComparing(row -> row.classes().get(0)))
        .map(PoolInfo.class::cast)
        .toList();
  }

  private List<Row> ask(ClassObject storageClass, Optional<String> node) {
    try {
      List<Row> rows =
          brief.room(requestOf(storageClass, node)).stream()
              .map(
                  room ->
                      row(storageClass, node, Map.of(storageClass.name(), room), Optional.empty()))
              .toList();
      if (rows.isEmpty()) {
        throw ErrorKind.NOT_FOUND.error("its back end names no pool");
      }
      return rows;
    } catch (StorageException e) {
      return failed(storageClass, node, e);
    }
  }

  private List<Row> failed(ClassObject storageClass, Optional<String> node, StorageException why) {
    return List.of(row(storageClass, node, Map.of(), Optional.of(why)));
  }

  private Row row(
      ClassObject storageClass,
      Optional<String> node,
      Map<String, Room> rooms,
      Optional<StorageException> failure) {
    String provisioner = storageClass.provisioner();
    String plugin = runtime.findPlugin(provisioner).map(PluginStatus::id).orElse(provisioner);
    return new Row(plugin, node, List.of(storageClass.name()), rooms, failure);
  }
}
