package io.davit.plugins.glusterfs;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.davit.plugins.glusterfs.HeketiOperations.Pending;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What Davit reads of {@code /db/dump}, the only place where Heketi 6 to 8 show their jobs and the
 * volumes that these hide, and where any shows all volumes' sizes. The rest of it, which is far
 * larger, is skipped.
 */
record HeketiDump(
    @JsonProperty(value = "volumeentries", required = true) Map<String, VolumeEntry> volumes,
    @JsonProperty(value = "pendingoperations", required = true) Map<String, Operation> operations) {

  /** By the number that the dump gives, the names that later versions give. */
  private static final Map<Integer, String> TYPES =
      Map.of(1, Pending.CREATE, 2, Pending.DELETE, 3, Pending.EXPAND, 7, Pending.CLONE);

  HeketiDump {
    volumes = Map.copyOf(volumes);
    operations = Map.copyOf(operations);
  }

  record VolumeEntry(@JsonProperty(value = "Info", required = true) Info info) {}

  record Info(
      @JsonProperty(value = "name", required = true) String name,
      @JsonProperty(value = "cluster", required = true) String cluster,
      @JsonProperty(value = "size", required = true) int sizeGib) {}

  record Operation(
      @JsonProperty("Type") int type,
      @JsonProperty("Status") @Nullable String status,
      @JsonProperty("Actions") @Nullable List<Action> actions) {}

  record Action(@JsonProperty(value = "Id", required = true) String id) {}

  boolean hasVolume(String name, String cluster) {
    return volumes.values().stream()
        .map(VolumeEntry::info)
        .anyMatch(info -> info.name().equals(name) && info.cluster().equals(cluster));
  }

  long gibIn(String cluster) {
    return volumes.values().stream()
        .map(VolumeEntry::info)
        .filter(info -> info.cluster().equals(cluster))
        .mapToLong(Info::sizeGib)
        .sum();
  }

  /**
   * Returns the unfinished work. Only version 8 marks what a restart has cut short.
   *
   * @param idle whether the server has said that it runs nothing
   */
  List<Pending> pending(boolean idle) {
    return operations.entrySet().stream()
        .map(
            entry ->
                new Pending(
                    entry.getKey(),
                    TYPES.getOrDefault(entry.getValue().type(), "other"),
                    !idle && !"stale".equals(entry.getValue().status()),
                    Optional.of(namesById(entry.getValue()))))
        .toList();
  }

  private Map<String, String> namesById(Operation operation) {
    Map<String, String> names = new HashMap<>();
    for (Action action : Objects.requireNonNullElse(operation.actions(), List.<Action>of())) {
      VolumeEntry volume = volumes.get(action.id());
      if (volume != null) {
        names.put(action.id(), volume.info().name());
      }
    }
    return names;
  }
}
