package io.davit.core.internal.audit;

import io.davit.api.Pool;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.loading.OtherDrivers;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.volumes.Ping;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.util.List;
import java.util.Optional;

/** Asks whether the back ends of a cluster's classes answer and have room, all at once. */
public final class BackEndSurvey {
  /** A pool with less than one part in so many free counts as full. */
  private static final int FULL = 20;

  /**
   * What one class's back end has said.
   *
   * @param node the one whose agent was asked
   * @param fullPools a sentence on each
   * @param failure of the kind UNSUPPORTED if there is no way to ask
   */
  public record Answer(
      String className,
      Optional<String> node,
      List<String> fullPools,
      Optional<StorageException> failure) {}

  private BackEndSurvey() {}

  /** Takes the controller's namespace, or {@code ""} if it is not known. */
  public static List<Answer> of(ClusterApi api, Davit runtime, String namespace) {
    List<ClassObject> classes =
        ClusterPools.classesOf(api, runtime).stream()
            .filter(one -> !OtherDrivers.includes(one.provisioner()))
            .toList();
    return ClusterAudit.withReach(
        api,
        runtime,
        namespace,
        reach -> {
          Volumes brief = RoutedVolumes.within(reach.volumes(), PoolSurvey.PATIENCE);
          return PoolSurvey.askAll(
              classes,
              new ClusterPools(reach)::nodesOf,
              (one, node) -> ask(brief, one, node),
              (one, error) ->
                  new Answer(one.name(), Optional.empty(), List.of(), Optional.of(error)));
        });
  }

  private static Answer ask(Volumes volumes, ClassObject storageClass, Optional<String> node) {
    try {
      VolumeSpec request = PoolSurvey.requestOf(storageClass, node);
      List<Room> rooms = Ping.roomsIfTold(volumes, request).orElse(List.of());
      Ping.sendUnlessAnswered(rooms, volumes, request);
      return new Answer(
          storageClass.name(),
          node,
          rooms.stream().flatMap(room -> whyFull(room).stream()).toList(),
          Optional.empty());
    } catch (StorageException e) {
      return new Answer(storageClass.name(), node, List.of(), Optional.of(e));
    }
  }

  private static Optional<String> whyFull(Room room) {
    Pool pool = room.pool();
    if (pool.freeBytes().orElse(Long.MAX_VALUE) < pool.totalBytes().orElse(0) / FULL) {
      return Optional.of(
          "pool %s has less than %d%% free; see: davit get pools"
              .formatted(pool.name(), 100 / FULL));
    }
    return room.availableBytes().orElse(1) == 0
        ? Optional.of(
            "pool %s has no room for another volume; see: davit get pools".formatted(pool.name()))
        : Optional.empty();
  }
}
