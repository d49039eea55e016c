package io.davit.core.internal.lifecycle;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.Volumes;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The one check before recorded data is deleted. */
public final class DeleteGuard {
  /** What is in the way of a delete, in the order in which the guard looks. */
  public enum Obstacle {
    NOT_OWNED,
    CLAIM,
    TWIN,
    COPY,
    ATTACHMENT,
    MOUNT
  }

  /** A delete that the guard has refused. Nothing has changed. */
  public static final class Refusal extends StorageException {
    private static final long serialVersionUID = 1L;
    private final Obstacle obstacle;

    private Refusal(Obstacle obstacle, VolumeRecord record, String why) {
      this(obstacle, "volume " + record.name() + " " + why);
    }

    private Refusal(Obstacle obstacle, SnapshotRecord record, String why) {
      this(obstacle, "snapshot " + record.snapshot().name() + " " + why);
    }

    private Refusal(Obstacle obstacle, String message) {
      super(ErrorKind.IN_USE, message);
      this.obstacle = obstacle;
    }

    public Obstacle obstacle() {
      return obstacle;
    }
  }

  private DeleteGuard() {}

  /** Deletes a volume's data through the runtime, or throws a {@link Refusal}. */
  public static void delete(VolumeRecord record, Volumes runtime) {
    delete(record, () -> runtime.delete(record.volume()));
  }

  /** Like {@link #delete(VolumeRecord, Volumes)}, for the runtime's own call to the plugin. */
  public static void delete(VolumeRecord record, Runnable backEnd) {
    record.markDeleting(() -> check(record));
    run(backEnd, record::unmarkDeleting);
  }

  /** Deletes a snapshot through the runtime, or throws a {@link Refusal}. */
  public static void delete(SnapshotRecord record, Volumes runtime) {
    delete(record, () -> runtime.snapshots().delete(record.snapshot()));
  }

  /** Like {@link #delete(SnapshotRecord, Volumes)}, for the runtime's own call to the plugin. */
  public static void delete(SnapshotRecord record, Runnable backEnd) {
    record.markDeleting(() -> check(record));
    run(backEnd, record::unmarkDeleting);
  }

  /** Throws a {@link Refusal} if a snapshot's record must stay, whatever becomes of its data. */
  public static void checkUnused(SnapshotRecord record) {
    List<String> copies = record.copies();
    if (!copies.isEmpty()) {
      throw new Refusal(Obstacle.COPY, record, neededBy(copies));
    }
  }

  /** Throws a {@link Refusal} if a volume's record must stay, whatever becomes of its data. */
  public static void checkUnused(VolumeRecord record) {
    checkUnused(record, path -> false);
  }

  /** Like {@link #checkUnused(VolumeRecord)}, but for some mounts that the caller will end. */
  public static void checkUnused(VolumeRecord record, Predicate<Path> ending) {
    List<String> copies = record.copies();
    if (!copies.isEmpty()) {
      throw new Refusal(Obstacle.COPY, record, neededBy(copies));
    }
    List<String> nodes = record.attachedNodes();
    if (!nodes.isEmpty()) {
      throw new Refusal(
          Obstacle.ATTACHMENT,
          record,
          "is attached to " + String.join(", ", nodes) + "; detach it first");
    }
    checkUnmounted(record, ending);
  }

  /** Throws a {@link Refusal} if the volume is mounted on this machine. */
  public static void checkUnmounted(VolumeRecord record) {
    checkUnmounted(record, path -> false);
  }

  private static void checkUnmounted(VolumeRecord record, Predicate<Path> ending) {
    List<Path> mounts = record.mounts().stream().filter(ending.negate()).toList();
    if (!mounts.isEmpty()) {
      throw new Refusal(
          Obstacle.MOUNT, record, "is mounted at " + mounts.get(0) + "; unmount it first");
    }
  }

  /** Throws a {@link Refusal} if a claim needs the volume. */
  public static void checkUnclaimed(VolumeRecord record) {
    Optional<ObjectRef> claim = record.claim();
    if (claim.isPresent()) {
      throw new Refusal(
          Obstacle.CLAIM,
          record,
          "belongs to the claim " + claim.get() + "; delete the claim first");
    }
  }

  private static void run(Runnable backEnd, Runnable unmark) {
    try {
      backEnd.run();
    } catch (StorageException failure) {
      if (FailureRules.leavesDataWhole(failure.kind())) {
        unmark.run();
      }
      throw failure;
    }
  }

  private static String neededBy(List<String> copies) {
    return "is still needed by " + String.join(", ", copies) + "; let that finish, or delete it";
  }

  private static void check(SnapshotRecord record) {
    List<String> twins = record.twins();
    if (!twins.isEmpty()) {
      throw new Refusal(
          Obstacle.TWIN,
          record,
          "shares its handle %s, and so its data, with %s"
              .formatted(record.snapshot().handle(), String.join(", ", twins)));
    }
    checkUnused(record);
  }

  private static void check(VolumeRecord record) {
    if (!record.isOwned()) {
      throw new Refusal(Obstacle.NOT_OWNED, record, "was not provisioned by this installation");
    }
    checkUnclaimed(record);
    List<String> twins = record.twins();
    if (!twins.isEmpty()) {
      throw new Refusal(
          Obstacle.TWIN,
          record,
          "shares its handle %s, and so its data, with volume %s"
              .formatted(record.volume().handle(), String.join(", ", twins)));
    }
    checkUnused(record);
  }
}
