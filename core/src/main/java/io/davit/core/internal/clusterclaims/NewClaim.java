package io.davit.core.internal.clusterclaims;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.VolumeMode;
import io.davit.api.internal.Spelling;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.InputException;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Writes the object that a {@link ClaimSpec} means, with what it leaves out filled in. */
record NewClaim(ClaimLookup lookup, ClaimSpec wanted) {
  /**
   * What a copy takes after.
   *
   * @param driver empty for a volume that has none
   * @param claim absent if a snapshot's claim has gone, or has left that driver
   */
  private record Origin(
      Key key,
      long sizeBytes,
      VolumeMode mode,
      Optional<String> driver,
      Optional<ClaimObject> claim,
      Optional<String> className) {}

  static Optional<Key> sourceOf(ClaimSpec spec) {
    return spec.sourceSnapshot().map(Key::snapshot).or(() -> spec.sourceClaim().map(Key::claim));
  }

  ObjectNode object() {
    Optional<Origin> origin = sourceOf(wanted).map(this::origin);
    long size = wanted.sizeBytes() > 0 ? wanted.sizeBytes() : origin.orElseThrow().sizeBytes();
    VolumeMode mode =
        wanted.volumeMode().or(() -> origin.map(Origin::mode)).orElse(VolumeMode.FILESYSTEM);
    Set<AccessMode> modes =
        Optional.of(wanted.accessModes())
            .filter(given -> !given.isEmpty())
            .or(() -> origin.flatMap(Origin::claim).map(ClaimObject::accessModes))
            .orElse(Set.of(AccessMode.READ_WRITE_ONCE));
    ObjectNode object = Key.claim(wanted.claim()).newObject();
    wanted.labels().forEach(object.withObject("/metadata/labels")::put);
    ObjectNode spec = object.putObject("spec").put("volumeMode", mode.toString());
    spec.put("storageClassName", storageClass(origin).name());
    spec.set("accessModes", Json.array(EnumSet.copyOf(modes)));
    spec.withObject("/resources/requests").put("storage", Sizes.format(size));
    if (origin.isPresent()) {
      requireFit(origin.get(), size, mode);
      ClaimObject.setDataSource(object, origin.get().key());
      lookup.requireNoVolumeFor(new ClaimObject(object), origin.get().key());
    }
    return object;
  }

  private Origin origin(Key source) {
    if (source.kind() == Kind.CLAIM) {
      ClaimObject claim = lookup.claim(source.ref());
      VolumeObject volume = lookup.volume(claim);
      return new Origin(
          source,
          claim.requestBytes(),
          claim.volumeMode(),
          volume.driver(),
          Optional.of(claim),
          Optional.of(volume.className()));
    }
    SnapshotObject snapshot = lookup.readySnapshot(source.ref());
    SnapshotContentObject content = lookup.content(snapshot);
    Optional<String> driver = Optional.of(content.driver());
    Optional<ClaimObject> claim = snapshot.claim().flatMap(lookup::findClaim);
    Optional<VolumeObject> volume =
        claim.flatMap(lookup::findVolume).filter(its -> its.driver().equals(driver));
    long size = snapshot.restoreSizeBytes();
    return new Origin(
        source,
        size > 0 ? size : volume.map(VolumeObject::capacityBytes).orElse(0L),
        Json.text(content.json().at("/spec/sourceVolumeMode"))
            .map(VolumeMode::parse)
            .or(() -> claim.map(ClaimObject::volumeMode))
            .orElse(VolumeMode.FILESYSTEM),
        driver,
        claim.filter(unused -> volume.isPresent()),
        content
            .annotation(SnapshotContentObject.SOURCE_CLASS)
            .or(() -> volume.map(VolumeObject::className)));
  }

  private static void requireFit(Origin origin, long size, VolumeMode mode) {
    if (size == 0) {
      throw refusal("%s does not say how large it is: give a size".formatted(origin.key()));
    } else if (size < origin.sizeBytes()) {
      throw refusal(
          "a copy of %s needs at least %s"
              .formatted(origin.key(), Sizes.format(origin.sizeBytes())));
    } else if (mode != origin.mode()) {
      throw refusal("a copy of %s has its volume mode, %s".formatted(origin.key(), origin.mode()));
    }
  }

  private ClassObject storageClass(Optional<Origin> origin) {
    List<ClassObject> all = lookup.classes();
    List<String> names = all.stream().map(ClassObject::name).toList();
    Optional<ClassObject> sources =
        origin.flatMap(Origin::className).flatMap(name -> in(all, name));
    List<ClassObject> able =
        all.stream()
            .filter(each -> origin.isEmpty() || canCopy(each, origin.get(), sources))
            .toList();
    if (wanted.className().isEmpty()) {
      return sources
          .filter(able::contains)
          .or(() -> ClassObject.defaultOf(all).filter(able::contains))
          .or(() -> able.stream().findFirst().filter(one -> origin.isPresent() && able.size() == 1))
          .orElseThrow(() -> noChoice(origin, able));
    }
    String name = wanted.className().get();
    ClassObject chosen =
        in(all, name).orElseThrow(() -> refusal(Spelling.unknown("class", name, names)));
    if (!able.contains(chosen)) {
      throw new InputException(
          ErrorKind.UNSUPPORTED,
          "class %s is of another driver than %s, and in a cluster a copy stays with its driver: make the copy without --class, and then run davit move %s --to %1$s --cluster"
              .formatted(name, origin.orElseThrow().key(), wanted.claim()));
    }
    return chosen;
  }

  /** A class may name its driver by an alias, which the source's own class then shows. */
  private static boolean canCopy(ClassObject candidate, Origin origin, Optional<ClassObject> own) {
    return origin.driver().isPresent()
        && candidate.provisions()
        && (origin.driver().get().equals(candidate.provisioner())
            || own.map(ClassObject::provisioner).equals(Optional.of(candidate.provisioner())));
  }

  private static InputException noChoice(Optional<Origin> origin, List<ClassObject> able) {
    String names = String.join(", ", able.stream().map(ClassObject::name).toList());
    if (origin.isEmpty()) {
      return able.isEmpty()
          ? refusal("the cluster has no StorageClass")
          : refusal("the cluster has no default class: give --class, one of %s".formatted(names));
    }
    return able.isEmpty()
        ? refusal(
            "no class of the cluster can copy %s: use davit export and davit import"
                .formatted(origin.get().key()))
        : refusal(
            "the class of %s is not known: restore it with davit create NAME --from-snapshot SNAPSHOT --class CLASS, with one of %s"
                .formatted(origin.get().key(), names));
  }

  private static Optional<ClassObject> in(List<ClassObject> all, String name) {
    return all.stream().filter(each -> each.name().equals(name)).findFirst();
  }

  private static InputException refusal(String message) {
    return new InputException(ErrorKind.INVALID, message);
  }
}
