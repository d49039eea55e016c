package io.davit.lab.careless;

import static io.davit.lab.careless.CreateActions.ref;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.MountOptions;
import io.davit.core.claims.ClaimSpec;
import io.davit.lab.careless.Model.Claim;
import io.davit.lab.careless.Model.Content;
import io.davit.lab.careless.Model.Disk;
import io.davit.lab.careless.Model.Pv;
import io.davit.lab.careless.Model.Snapshot;
import io.davit.lab.careless.Model.Staging;
import io.davit.lab.careless.Model.State;
import io.davit.lab.careless.Model.StorageClass;
import io.davit.lab.careless.Model.Target;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Takes, restores and deletes snapshots, and clones claims, whatever state their source is in. */
record SnapshotActions(Play play, Model model, Site site) {
  private static final List<String> NAMES = List.of("mon", "tue", "wed", "thu");

  SnapshotActions(Play play) {
    this(play, play.model, play.site);
  }

  void take() {
    anySource().ifPresent(claim -> take(claim, play.oneOf(NAMES)));
  }

  private void take(Claim claim, String name) {
    Snapshot old = model.snapshots.get(name);
    Disk disk = model.diskOf(claim.volume()).orElseThrow();
    Prediction prediction =
        old == null
            ? toCopy(disk)
            : new Prediction()
                .refusedIf(!old.claim().equals(claim.name()), Obstacle.SNAPSHOT_NAME_TAKEN, name);
    if (play.attempt(
        "snapshot %s as %s".formatted(model.describe(claim.volume()), name),
        prediction,
        () -> site.claims.snapshots().take(ref(claim.name()), name))) {
      model.snapshots.putIfAbsent(name, new Snapshot(name, claim.name(), Content.of(disk)));
    }
  }

  void delete() {
    play.anyOf(model.snapshots.keySet()).ifPresent(this::delete);
  }

  void delete(String name) {
    play.byHand("delete snapshot " + name, () -> site.claims.snapshots().delete(ref(name)));
    model.snapshots.remove(name);
  }

  void restore() {
    play.anyOf(model.snapshots.values())
        .ifPresent(
            from ->
                copy(
                    "snapshot " + from.name(),
                    from.content(),
                    new Prediction(),
                    spec -> spec.fromSnapshot(from.name())));
  }

  void cloneClaim() {
    anySource()
        .ifPresent(
            from -> {
              Disk disk = model.diskOf(from.volume()).orElseThrow();
              copy(
                  model.describe(from.volume()),
                  Content.of(disk),
                  toCopy(disk),
                  spec -> spec.fromClaim(from.name()));
            });
  }

  /** The name may have a volume reserved for it, which a copy must not take. */
  private void copy(
      String source,
      Content content,
      Prediction prediction,
      UnaryOperator<ClaimSpec.Builder> from) {
    Optional<String> name =
        play.anyOf(
            CreateActions.CLAIMS.stream().filter(one -> !model.claims.containsKey(one)).toList());
    if (name.isEmpty()) {
      return;
    }
    StorageClass of =
        play.anyOf(
                model.classes.values().stream()
                    .filter(one -> one.medium() == content.medium())
                    .toList())
            .orElseGet(() -> new CreateActions(play).applyClass(content.medium()));
    long size = content.size() + play.oneOf(List.of(-1, 0, 0, 4)) * Sizes.MIB;
    ClaimSpec spec =
        from.apply(ClaimSpec.builder(ref(name.get())).className(of.name()).sizeBytes(size)).build();
    prediction.refusedIf(size < content.size(), Obstacle.SMALLER_THAN_SOURCE);
    if (play.attempt(
        "create claim %s of %s from %s".formatted(name.get(), Sizes.format(size), source),
        prediction,
        () -> site.claims.create(spec))) {
      Claim claim =
          new Claim(name.get(), of.name(), addCopy(name.get(), content, size, of.flags()));
      claim.volume().retain = of.retain();
      model.claims.put(claim.name(), claim);
    }
  }

  void rollBack() {
    play.anyOf(model.snapshots.values().stream().filter(this::fitsItsClaim).toList())
        .ifPresent(snapshot -> rollBack(model.claims.get(snapshot.claim()), snapshot));
  }

  private void rollBack(Claim claim, Snapshot snapshot) {
    Pv old = claim.volume();
    Disk disk = model.diskOf(old).orElseThrow();
    List<Path> targets =
        model.targets(target -> target.volume().equals(old)).stream().map(Target::path).toList();
    if (targets.isEmpty() && (isInUse(disk) || !model.twinsOf(old).isEmpty())) {
      // Whether the old volume can then be deleted is the subject of DeleteActions.
      return;
    }
    if (!play.attempt(
        "put %s back to %s".formatted(model.describe(old), snapshot.name()),
        new Prediction().refusedBy(targets, Obstacle.MOUNTED),
        () -> site.claims.snapshots().restore(ref(claim.name()), snapshot.name()))) {
      return;
    }
    Pv volume =
        addCopy(
            claim.name(),
            snapshot.content(),
            Math.max(old.size, snapshot.content().size()),
            old.flags);
    volume.retain = old.retain;
    model.claims.put(claim.name(), new Claim(claim.name(), claim.className(), volume));
    old.state = State.RELEASED;
    if (!old.retain) {
      model.volumes.remove(old.name);
      model.disks.remove(disk.handle);
    }
  }

  Pv addCopy(String claim, Content content, long size, List<String> flags) {
    Volume made = site.claims.volume(ref(claim));
    assertThat(model.volumes).as("volumes before this copy").doesNotContainKey(made.name());
    Pv volume = new Pv(made.name(), made.handle(), content.medium(), true, flags);
    volume.size = size;
    volume.state = State.BOUND;
    volume.claim = claim;
    model.volumes.put(volume.name, volume);
    Disk disk = model.addDisk(made.handle(), content.medium());
    disk.size = size;
    disk.signature = content.signature();
    disk.hasOwnFileSystem = content.hasOwnFileSystem();
    disk.attributes = made.attributes();
    if (disk.medium.isFormatted() && !disk.signature.isEmpty()) {
      // This also replays the journal of a source that was in use, which a reader could not.
      Path place = site.folder.resolve("by-hand/copy");
      site.claims.mount(ref(claim), place, MountOptions.defaults());
      assertThat(Signatures.read(disk.medium, place))
          .as("what a copy shows")
          .isEqualTo(disk.signature);
      site.claims.runtime().unmount(place);
    }
    return volume;
  }

  /** An image in use can be copied only if this machine's file system has reflinks. */
  private Prediction toCopy(Disk disk) {
    boolean written = model.targetsOf(disk).stream().anyMatch(target -> !target.readOnly());
    return new Prediction()
        .refusedIf(disk.lost, Obstacle.NO_DATA)
        .refusedIf(written && disk.medium == Medium.DIRECTORY, Obstacle.WRITER)
        .eitherIf(isInUse(disk), Obstacle.WRITER);
  }

  boolean isInUse(Disk disk) {
    return disk.staging != Staging.NONE
        || model.isHeld(disk)
        || model.leftovers.containsValue(disk);
  }

  /** A volume that somebody applied may misstate its size, and is left alone. */
  private Optional<Claim> anySource() {
    return play.anyOf(
        model.claims.values().stream().filter(claim -> claim.volume().owned).toList());
  }

  private boolean fitsItsClaim(Snapshot snapshot) {
    Claim claim = model.claims.get(snapshot.claim());
    return claim != null
        && claim.volume().owned
        && claim.volume().medium == snapshot.content().medium();
  }
}
