package io.davit.core.internal.audit;

import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.Finding;
import io.davit.core.internal.audit.Comparison.Origin;
import io.davit.core.internal.catalog.Place;
import io.davit.core.internal.objects.VolumeObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * What a catalog or a cluster records. It is not read at one instant. Read the unfinished work
 * before the volumes, so that work which ends in between is seen as one or the other.
 *
 * @param places a request for each class, which says where to look
 * @param unreadable by name, why a volume's record cannot be understood
 * @param formerPlaces where else to look, since a class or a volume once pointed there
 * @param gaps what the records themselves show: open moves, and what an audit cannot see
 */
public record Inventory(
    List<VolumeSpec> places,
    List<Work> unfinished,
    List<Entry> volumes,
    Map<String, String> unreadable,
    List<Place> formerPlaces,
    List<Finding> gaps,
    SnapshotInventory snapshots) {
  Inventory(
      List<VolumeSpec> places,
      List<Work> unfinished,
      List<Entry> volumes,
      Map<String, String> unreadable) {
    this(places, unfinished, volumes, unreadable, List.of(), List.of(), new SnapshotInventory());
  }

  static Inventory of(
      List<VolumeSpec> places,
      List<Work> unfinished,
      Stream<VolumeObject> objects,
      Function<VolumeObject, Entry> reader) {
    List<Entry> volumes = new ArrayList<>();
    Map<String, String> unreadable = new TreeMap<>();
    objects.forEach(
        object -> {
          try {
            volumes.add(reader.apply(object));
          } catch (StorageException e) {
            unreadable.put(object.name(), e.getMessage());
          }
        });
    return new Inventory(places, unfinished, volumes, unreadable);
  }

  Inventory withPlaces(List<VolumeSpec> found) {
    return new Inventory(found, unfinished, volumes, unreadable, formerPlaces, gaps, snapshots);
  }

  Inventory withFormerPlaces(List<Place> former) {
    return new Inventory(places, unfinished, volumes, unreadable, former, gaps, snapshots);
  }

  Inventory withGaps(List<Finding> found) {
    return new Inventory(places, unfinished, volumes, unreadable, formerPlaces, found, snapshots);
  }

  Inventory withSnapshots(SnapshotInventory found) {
    return new Inventory(places, unfinished, volumes, unreadable, formerPlaces, gaps, found);
  }

  /**
   * A volume that is being made or abandoned, and whose handle is not recorded.
   *
   * @param provisioner empty if the record cannot be read
   */
  public record Work(String name, Optional<String> provisioner) {}

  /**
   * What an audit keeps of a recorded volume, of which there may be very many.
   *
   * @param leaving whether its data may be being deleted
   * @param madeHere whether this very home provisioned it
   * @param volume returns the whole record, unless that has gone since
   */
  public record Entry(
      String name,
      String handle,
      Origin origin,
      String className,
      boolean leaving,
      boolean madeHere,
      Supplier<Optional<Volume>> volume) {
    Entry(Volume volume, String className, boolean leaving, boolean madeHere) {
      this(
          volume.name(),
          volume.handle(),
          Origin.of(volume),
          className,
          leaving,
          madeHere,
          () -> Optional.of(volume));
    }
  }
}
