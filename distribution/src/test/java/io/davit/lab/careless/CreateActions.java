package io.davit.lab.careless;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.lab.careless.Model.Claim;
import io.davit.lab.careless.Model.Disk;
import io.davit.lab.careless.Model.Pv;
import io.davit.lab.careless.Model.Staging;
import io.davit.lab.careless.Model.State;
import io.davit.lab.careless.Model.StorageClass;
import java.util.List;
import java.util.Optional;

/** Makes classes, claims and CSI volumes, under a few names that come back, and grows volumes. */
record CreateActions(Play play, Model model, Site site) {
  static final List<String> CLAIMS = List.of("ann", "bob", "cat", "dan", "eve");
  private static final List<String> CLASSES = List.of("gold", "silver", "tin");
  static final List<String> CSI_NAMES = List.of("data", "logs", "spool");
  private static final List<List<String>> FLAGS =
      List.of(List.of(), List.of("noexec", "nosuid", "nodev"), List.of("nosuid", "noatime"));

  CreateActions(Play play) {
    this(play, play.model, play.site);
  }

  void applyClass() {
    applyClass(anyMedium());
  }

  StorageClass applyClass(Medium medium) {
    StorageClass made =
        new StorageClass(
            play.oneOf(CLASSES), medium, play.oneIn(3), !play.oneIn(3), play.oneOf(FLAGS));
    String manifest =
        """
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: %s}
        provisioner: local
        reclaimPolicy: %s
        allowVolumeExpansion: %s
        mountOptions: %s
        parameters: {%s}
        """
            .formatted(
                made.name(),
                CopyActions.policy(made.retain()),
                made.grows(),
                made.flags(),
                made.medium().isFormatted() ? "fsType: " + made.medium() : "");
    play.byHand("apply " + made, () -> site.apply(manifest));
    model.classes.put(made.name(), made);
    return made;
  }

  void applyClaim() {
    List<String> free = CLAIMS.stream().filter(name -> !model.claims.containsKey(name)).toList();
    List<String> awaited =
        free.stream().filter(name -> model.reservedFor(name).isPresent()).toList();
    play.anyOf(awaited, free)
        .ifPresent(name -> play.anyOf(model.classes.values()).ifPresent(of -> claim(name, of)));
  }

  /** A volume that is reserved for the name comes before a new one, whatever its class. */
  private void claim(String name, StorageClass of) {
    Optional<Pv> reserved = model.reservedFor(name);
    Medium medium = reserved.map(volume -> volume.medium).orElse(of.medium());
    String manifest =
        """
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: %s}
        spec:
          storageClassName: %s
          volumeMode: %s
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: %d}}
        """
            .formatted(name, of.name(), medium.mode(), medium.firstSize);
    play.byHand(
        "apply claim %s of class %s".formatted(name, of.name()), () -> site.apply(manifest));
    String given = site.claims.volume(ref(name)).name();
    Pv volume =
        reserved.orElseGet(
            () -> {
              assertThat(model.volumes).as("volumes before this new one").doesNotContainKey(given);
              Pv made = addVolume(given, medium, of.flags());
              made.retain = of.retain();
              return made;
            });
    volume.state = State.BOUND;
    volume.claim = name;
    model.claims.put(name, new Claim(name, of.name(), volume));
  }

  /** The name may belong to an object, or to kept data, which a request that fits gets back. */
  void csiCreate() {
    List<String> awaited =
        CSI_NAMES.stream()
            .filter(
                name ->
                    !model.volumes.containsKey(name) && !model.volumesWith("v1:" + name).isEmpty())
            .toList();
    play.anyOf(awaited, CSI_NAMES).ifPresent(this::csiCreate);
  }

  private void csiCreate(String name) {
    String handle = "v1:" + name;
    Pv existing = model.volumes.get(name);
    Disk kept = model.disks.get(handle);
    Optional<Medium> known =
        Optional.ofNullable(kept)
            .map(disk -> disk.medium)
            .or(() -> model.volumesWith(handle).stream().map(copy -> copy.medium).findFirst());
    // A copy that waits for this handle must find data of the kind that it describes.
    Medium medium = known.filter(same -> kept == null || !play.oneIn(4)).orElseGet(this::anyMedium);
    boolean tooLarge = kept != null && play.oneIn(6);
    boolean btrfs = medium != Medium.RAW && play.oneIn(5);
    List<String> flags = play.oneOf(FLAGS);
    VolumeSpec.Builder request =
        VolumeSpec.builder(name, "local")
            .sizeBytes(tooLarge ? kept.size + Sizes.MIB : medium.firstSize)
            .volumeMode(medium.mode())
            .mountOptions(flags);
    if (btrfs || medium.isFormatted()) {
      request.fsType(btrfs ? "btrfs" : medium.toString());
    }
    boolean differs = kept != null && (kept.medium != medium || tooLarge || btrfs);
    Prediction prediction =
        new Prediction()
            .refusedIf(btrfs, Obstacle.UNKNOWN_FILE_SYSTEM, "btrfs")
            .refusedIf(differs || (existing != null && !existing.owned), Obstacle.NAME_TAKEN, name)
            .refusedIf(existing == null && kept != null && kept.lost, Obstacle.NO_DATA, name);
    String what =
        "CSI create %s as %s%s %s"
            .formatted(name, btrfs ? "btrfs" : medium, tooLarge ? ", larger" : "", flags);
    if (play.attempt(
            what, prediction, () -> site.csi.provision(site.csi.runtime(), request.build()))
        && existing == null) {
      addVolume(name, medium, flags).state = State.CSI;
    }
  }

  void expand() {
    // A CSI client's node step names only a handle, which means nothing without a record.
    play.anyOf(
            model.volumes(
                volume ->
                    volume.state == State.BOUND
                        || (volume.state == State.CSI
                            && !model.disks.get(volume.handle).recordLost)))
        .ifPresent(this::expand);
  }

  private void expand(Pv volume) {
    Optional<Disk> disk = model.diskOf(volume);
    Optional<Claim> claim = Optional.ofNullable(model.claims.get(volume.claim));
    boolean shrink = claim.isPresent() && play.oneIn(6);
    long size =
        shrink
            ? Sizes.MIB
            : Math.max(volume.size, disk.map(data -> data.size).orElse(0L)) + 4 * Sizes.MIB;
    boolean classForbids =
        claim.map(one -> model.classes.get(one.className())).filter(of -> !of.grows()).isPresent();
    Prediction prediction =
        new Prediction()
            .refusedIf(shrink, Obstacle.SHRINKING, "shrink")
            .refusedIf(!shrink && (!volume.owned || classForbids), Obstacle.MAY_NOT_GROW)
            .refusedIf(!shrink && disk.filter(data -> !data.lost).isEmpty(), Obstacle.NO_DATA);
    String what = "expand %s to %s".formatted(model.describe(volume), Sizes.format(size));
    if (play.attempt(what, prediction, () -> grow(volume, size))) {
      volume.size = size;
      disk.orElseThrow().size = size;
    }
  }

  private void grow(Pv volume, long size) {
    try {
      if (volume.state == State.BOUND) {
        site.claims.expand(ref(volume.claim), size);
      } else {
        growAsCsiClient(volume, size);
      }
      volume.grewInPart = false;
    } catch (StorageException e) {
      // The volume has grown, but a file system may have to wait: for an unmount or a writer.
      boolean mayWait =
          volume.medium.isFormatted()
              && model.diskOf(volume).filter(disk -> disk.staging != Staging.NONE).isPresent()
              && e.getMessage().matches(".*will (at the next|grow at a writable) mount.*");
      if (!mayWait) {
        throw e;
      }
      volume.grewInPart = true;
    }
  }

  private void growAsCsiClient(Pv volume, long size) {
    Davit runtime = site.csi.runtime();
    if (site.csi.expand(runtime, volume.name, size).nodeStepNeeded()) {
      try {
        runtime.node().expand("local", volume.handle);
      } catch (StorageException e) {
        if (e.kind() != ErrorKind.NOT_FOUND) {
          throw e;
        }
      }
    }
  }

  private Pv addVolume(String name, Medium medium, List<String> flags) {
    Pv volume = new Pv(name, "v1:" + name, medium, true, flags);
    volume.size = model.diskOf(volume).orElseGet(() -> addDisk(volume)).size;
    model.volumes.put(name, volume);
    return volume;
  }

  /** A file system gets its signature at its first mount. */
  private Disk addDisk(Pv volume) {
    Disk disk = model.addDisk(volume.handle, volume.medium);
    if (!disk.medium.isFormatted()) {
      assertThat(Signatures.read(disk.medium, site.dataOf(disk))).as("a new volume").isEmpty();
      disk.signature = model.newSignature(disk);
      Signatures.write(disk.medium, site.dataOf(disk), disk.signature);
    }
    return disk;
  }

  /** An xfs image costs the most, so it is rare. */
  private Medium anyMedium() {
    return play.oneIn(12)
        ? Medium.XFS
        : play.oneOf(List.of(Medium.DIRECTORY, Medium.RAW, Medium.EXT4));
  }

  static ObjectRef ref(String claim) {
    return ObjectRef.of("default", claim);
  }
}
