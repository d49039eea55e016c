package io.davit.lab.careless;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What must be true of a home. Every collection keeps the order of insertion: a provisioned
 * volume's name is random, and a seed must not depend on it.
 */
final class Model {
  /** Whether Davit has set a disk up on this node. */
  enum Staging {
    NONE,
    STAGED,
    /** Davit's mounts are gone, but a lazily unmounted file system kept the device. */
    STRANDED,
    /** Davit may or may not have taken down a staged disk that had no target. */
    UNSURE
  }

  /** The data behind a handle. It can outlive every object that points at it. */
  static final class Disk {
    final String label;
    final String handle;
    final Medium medium;
    long size;

    /** The bytes that name it. Empty for an image that has no file system yet. */
    String signature = "";

    /** Its image or data directory has been removed. */
    boolean lost;

    /** The administrator has made a file system at the start of this raw disk. */
    boolean hasOwnFileSystem;

    Staging staging = Staging.NONE;

    /** The node's records were removed since it was staged. */
    boolean recordLost;

    /** What marks it as a copy, in any volume object that describes it rightly. */
    Map<String, String> attributes = Map.of();

    Disk(String label, String handle, Medium medium) {
      this.label = label;
      this.handle = handle;
      this.medium = medium;
      size = medium.firstSize;
    }

    @Override
    public String toString() {
      return label;
    }
  }

  /** A PersistentVolume. */
  static final class Pv {
    final String name;
    final Medium medium;
    final boolean owned;
    final List<String> flags;
    String handle;
    long size;
    boolean retain;
    State state;

    /** The claim that it is bound to, was released by or is reserved for; else empty. */
    String claim = "";

    /** Its latest growth left the file system for later. */
    boolean grewInPart;

    Pv(String name, String handle, Medium medium, boolean owned, List<String> flags) {
      this.name = name;
      this.handle = handle;
      this.medium = medium;
      this.owned = owned;
      this.flags = flags;
    }

    boolean isInService() {
      return state == State.BOUND || state == State.CSI;
    }

    @Override
    public String toString() {
      return name;
    }
  }

  enum State {
    AVAILABLE,
    BOUND,
    RELEASED,
    /** Made for a CSI client, so in service with no claim. */
    CSI
  }

  record StorageClass(
      String name, Medium medium, boolean retain, boolean grows, List<String> flags) {}

  record Claim(String name, String className, Pv volume) {}

  /** What a disk held when it was copied. */
  record Content(Medium medium, long size, String signature, boolean hasOwnFileSystem) {
    static Content of(Disk disk) {
      return new Content(disk.medium, disk.size, disk.signature, disk.hasOwnFileSystem);
    }
  }

  /** A VolumeSnapshot. It belongs to any claim of that name, also a later one. */
  record Snapshot(String name, String claim, Content content) {}

  record Target(Path path, Pv volume, Disk disk, boolean readOnly) {}

  /** The saved output of {@code get volume}, and what it says. */
  record Export(ObjectNode json, Pv volume, String handle, long size, String claim) {}

  /** An open descriptor, or a file system that was mounted from a raw target. */
  static final class Hold {
    final Disk disk;
    final boolean isFileSystem;
    final Runnable release;

    /** The target that a descriptor keeps busy, until that is unmounted lazily. */
    Optional<Path> pins;

    Hold(Disk disk, Optional<Path> pins, Runnable release) {
      this.disk = disk;
      this.pins = pins;
      this.release = release;
      isFileSystem = pins.isEmpty();
    }
  }

  final Map<String, StorageClass> classes = new LinkedHashMap<>();
  final Map<String, Claim> claims = new LinkedHashMap<>();
  final Map<String, Pv> volumes = new LinkedHashMap<>();
  final Map<String, Disk> disks = new LinkedHashMap<>();
  final Map<String, Snapshot> snapshots = new LinkedHashMap<>();
  final Map<Path, Target> targets = new LinkedHashMap<>();
  final List<Hold> holds = new ArrayList<>();
  final List<Export> exports = new ArrayList<>();

  /** Former targets whose disks are still staged, and which Davit has yet to be told to unmount. */
  final Map<Path, Disk> leftovers = new LinkedHashMap<>();

  private int serial;

  Disk addDisk(String handle, Medium medium) {
    Disk disk = new Disk(medium + "#" + ++serial, handle, medium);
    disks.put(handle, disk);
    return disk;
  }

  /** Returns bytes that no disk has held before. */
  String newSignature(Disk disk) {
    return disk.label + " write " + ++serial;
  }

  Optional<Disk> diskOf(Pv volume) {
    return Optional.ofNullable(disks.get(volume.handle));
  }

  String describe(Pv volume) {
    return "%s (%s)"
        .formatted(
            volume.state == State.BOUND ? "claim " + volume.claim : "volume " + volume.name,
            diskOf(volume).map(Disk::toString).orElse("no data"));
  }

  List<Pv> volumes(Predicate<Pv> filter) {
    return volumes.values().stream().filter(filter).toList();
  }

  List<Pv> volumesWith(String handle) {
    return volumes(volume -> volume.handle.equals(handle));
  }

  List<Pv> twinsOf(Pv volume) {
    return volumes(other -> !other.equals(volume) && other.handle.equals(volume.handle));
  }

  Optional<Pv> reservedFor(String claim) {
    return volumes(volume -> volume.state == State.AVAILABLE && volume.claim.equals(claim)).stream()
        .findFirst();
  }

  List<Target> targets(Predicate<Target> filter) {
    return targets.values().stream().filter(filter).toList();
  }

  List<Target> targetsOf(Disk disk) {
    return targets(target -> target.disk().equals(disk));
  }

  boolean isPinned(Path target) {
    return holds.stream().anyMatch(hold -> hold.pins.equals(Optional.of(target)));
  }

  /** Returns whether something keeps the disk's loop device. A directory has none. */
  boolean isHeld(Disk disk) {
    return disk.medium != Medium.DIRECTORY
        && holds.stream().anyMatch(hold -> hold.disk.equals(disk));
  }

  boolean hasFileSystemMounted(Disk disk) {
    return holds.stream().anyMatch(hold -> hold.disk.equals(disk) && hold.isFileSystem);
  }

  void unstaged(Disk disk) {
    disk.staging = Staging.NONE;
    disk.recordLost = false;
    leftovers.values().removeIf(disk::equals);
  }
}
