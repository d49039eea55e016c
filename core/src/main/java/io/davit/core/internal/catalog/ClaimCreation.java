package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.internal.Spelling;
import io.davit.core.PluginStatus;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimResult;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.InputException;
import io.davit.core.internal.local.LocalPlugin;
import io.davit.core.internal.manifests.Manifest;
import io.davit.core.internal.manifests.ManifestReader;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClaimRefusals;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One run of {@code create}: writes the manifests that a {@link ClaimSpec} means, and applies them.
 */
public final class ClaimCreation {
  /** A claim that names no access mode gets the first of these that its plugin offers. */
  private static final List<AccessMode> PREFERRED_MODES =
      List.of(
          AccessMode.READ_WRITE_ONCE,
          AccessMode.READ_WRITE_MANY,
          AccessMode.READ_WRITE_ONCE_POD,
          AccessMode.READ_ONLY_MANY);

  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final ClaimsListener listener;
  private final ClaimSpec wanted;

  public ClaimCreation(CatalogVolumes volumes, ClaimsListener listener, ClaimSpec wanted) {
    this.volumes = volumes;
    this.listener = listener;
    this.wanted = wanted;
    catalog = volumes.catalog();
  }

  public ClaimInfo run() {
    boolean isNew = catalog.claim(wanted.claim()).isEmpty();
    List<Manifest> input = manifests();
    Optional<ClaimFill> fill = isNew ? fillFor(input) : Optional.empty();
    if (fill.filter(ClaimFill::isNeeded).isPresent()) {
      return fill.get().run();
    }
    ClaimResult result = new ApplyRun(volumes, listener).run(input).get(0);
    if (result.problem().isPresent()) {
      StorageException problem = result.problem().get();
      Optional<String> cause = catalog.claim(wanted.claim()).flatMap(Statuses::lastFailure);
      if (isNew && source().isPresent() && cause.isPresent() && withdraw()) {
        if (fill.isPresent() && ClaimFill.mayServe(problem)) {
          listener.notice(
              "the back end makes no such copy (" + cause.get() + "), so this machine does");
          return fill.get().run();
        }
        listener.changed(Key.claim(wanted.claim()) + " removed again");
        StorageException plain =
            problem.kind().error("%s is not created: %s", Key.claim(wanted.claim()), cause.get());
        throw problem.detail().map(plain::withDetail).orElse(plain).withCause(problem);
      }
      throw problem;
    }
    ClaimInfo claim = new CatalogObjects(catalog).claims().get(wanted.claim());
    // Another call may have changed the class while the claim was Pending.
    catalog.claim(wanted.claim()).ifPresent(this::requireWantedClass);
    return claim;
  }

  /** Returns the way to copy through this machine, if the claim is a copy in another class. */
  private Optional<ClaimFill> fillFor(List<Manifest> input) {
    String className = new ClaimObject(input.get(input.size() - 1).json()).className();
    return source()
        .filter(source -> !new CopySources(volumes).classOf(source).equals(Optional.of(className)))
        .flatMap(
            source ->
                input.size() > 1
                    ? Optional.of(new ClassObject(input.get(0).json()))
                    : catalog.storageClass(className))
        .filter(ClassObject::provisions)
        .map(storageClass -> new ClaimFill(volumes, listener, wanted, input, storageClass))
        .filter(ClaimFill::isPossible);
  }

  /** Removes the claim if its copy has failed for good, and returns whether it has. */
  private boolean withdraw() {
    return catalog.transaction(
        () -> {
          boolean hasNothing =
              catalog
                  .claim(wanted.claim())
                  .filter(claim -> claim.is(Phase.PENDING))
                  .filter(claim -> catalog.intents.find(claim.provisionedName()).isEmpty())
                  .isPresent();
          if (hasNothing) {
            catalog.remove(Key.claim(wanted.claim()));
          }
          return hasNothing;
        });
  }

  private Optional<Key> source() {
    return wanted
        .sourceSnapshot()
        .map(Key::snapshot)
        .or(() -> wanted.sourceClaim().map(Key::claim));
  }

  /** Names the source, and gives a new claim its class, size and modes. */
  private void takeAfter(Key source, ObjectNode object, boolean isNew) {
    ObjectNode spec = object.withObjectProperty("spec");
    if (!new ClaimObject(object).dataSource().equals(Optional.of(source))) {
      ClaimObject.setDataSource(object, source);
    }
    if (!isNew) {
      return;
    }
    CopySources sources = new CopySources(volumes);
    Volume origin;
    if (source.kind() == Kind.SNAPSHOT) {
      StoredSnapshot row = sources.ready(source.ref());
      origin = row.source().toBuilder().sizeBytes(row.taken().orElseThrow().sizeBytes()).build();
    } else {
      origin = sources.volumeOf(source.ref());
    }
    Statuses.setRequest(object, origin.sizeBytes());
    spec.put("volumeMode", origin.volumeMode().toString());
    if (!origin.accessModes().isEmpty()) {
      setModes(object, origin.accessModes());
    }
    sources.classOf(source).ifPresent(name -> setClass(object, name));
  }

  private List<Manifest> manifests() {
    Key key = Key.claim(wanted.claim());
    // Applying replaces a claim, so start from the stored one to keep what a spec cannot say.
    Optional<ObjectNode> stored = catalog.find(key);
    ObjectNode object = stored.orElseGet(key::newObject);
    ClaimObject claim = new ClaimObject(object);
    List<Manifest> input = new ArrayList<>();
    try {
      source().ifPresent(source -> takeAfter(source, object, stored.isEmpty()));
    } catch (StorageException refusal) {
      throw new InputException(refusal);
    }
    fillIn(object);
    if (claim.is(Phase.BOUND)) {
      try {
        requireWantedClass(claim);
        wanted.sourceSnapshot().ifPresent(snapshot -> refuseNamesake(snapshot));
      } catch (StorageException refusal) {
        throw new InputException(refusal);
      }
      // Admission puts it back, unless the claim has been deleted meanwhile and needs a new volume.
      object.withObjectProperty("spec").remove("volumeName");
    } else if (claim.volumeName().isEmpty() || wanted.className().isPresent()) {
      // A claim that names its volume gets no implicit class, which that volume would not match.
      String className = wanted.className().orElseGet(() -> implicitClass(claim));
      setClass(object, className);
      Optional<ClassObject> storageClass = catalog.storageClass(className);
      if (stored.isEmpty() && claim.accessModes().isEmpty()) {
        setModes(object, Set.of(defaultMode(storageClass)));
      }
      if (storageClass.isEmpty() && className.equals(directoryClass())) {
        input.add(localClass(className));
      } else if (storageClass.isEmpty()
          && (wanted.className().isPresent() || source().isPresent())) {
        refuseUnknownClass(claim);
      }
    }
    input.add(ManifestReader.ofBuilt(key, object));
    return input;
  }

  private void fillIn(ObjectNode object) {
    if (wanted.sizeBytes() > 0) {
      Statuses.setRequest(object, wanted.sizeBytes());
    }
    wanted
        .volumeMode()
        .ifPresent(mode -> object.withObjectProperty("spec").put("volumeMode", mode.toString()));
    if (!wanted.accessModes().isEmpty()) {
      setModes(object, wanted.accessModes());
    }
    wanted
        .labels()
        .forEach(object.withObjectProperty("metadata").withObjectProperty("labels")::put);
  }

  private static void setModes(ObjectNode object, Set<AccessMode> modes) {
    object.withObjectProperty("spec").set("accessModes", Json.array(EnumSet.copyOf(modes)));
  }

  private static void setClass(ObjectNode object, String className) {
    object.withObjectProperty("spec").put("storageClassName", className);
    // The annotation would win over the field.
    object
        .withObjectProperty("metadata")
        .withObjectProperty("annotations")
        .remove(ClaimObject.CLASS_ANNOTATION);
  }

  /**
   * A claim that has moved answers to its first class too, so that its first command still works.
   */
  private void requireWantedClass(ClaimObject claim) {
    String present = MoveMark.classOf(catalog, claim);
    if (wanted
        .className()
        .filter(name -> !name.equals(present) && !name.equals(claim.className()))
        .isPresent()) {
      throw ClaimRefusals.otherClass(wanted.claim(), present);
    }
  }

  /** A copy of an earlier snapshot of this name must not pass for one of the present one. */
  private void refuseNamesake(ObjectRef snapshot) {
    Optional<ClaimObject> copy =
        catalog.claim(wanted.claim()).filter(claim -> claim.dataSource().equals(source()));
    Optional<Snapshot> present = catalog.snapshots().find(snapshot).flatMap(StoredSnapshot::taken);
    if (copy.isPresent() && present.isPresent() && !SourceMark.names(copy.get(), present.get())) {
      throw ClaimRefusals.earlierSnapshot(wanted.claim(), snapshot);
    }
  }

  /** Where {@code apply} would leave the claim waiting for the class, a slip is likelier here. */
  private void refuseUnknownClass(ClaimObject claim) {
    if (volumes.existingFor(claim).isEmpty()) {
      List<String> known =
          Stream.concat(
                  catalog.classes().stream().map(ClassObject::name), Stream.of(directoryClass()))
              .distinct()
              .toList();
      throw new InputException(
          ErrorKind.INVALID, Spelling.unknown("class", claim.className(), known));
    }
  }

  private String implicitClass(ClaimObject claim) {
    if (!claim.takesDefaultClass()) {
      return claim.className();
    }
    return ClassObject.defaultOf(catalog.classes())
        .map(ClassObject::name)
        .orElseGet(this::directoryClass);
  }

  /** Returns {@code local}, or {@code local-2} and so on if that name means something else. */
  private String directoryClass() {
    String name = LocalPlugin.ID;
    for (int n = 2; !suitsDirectories(name); n++) {
      name = LocalPlugin.ID + "-" + n;
    }
    return name;
  }

  private boolean suitsDirectories(String name) {
    return catalog.storageClass(name).map(this::makesDirectories).orElseGet(() -> !isTaken(name));
  }

  /**
   * Hand-written volumes and waiting claims may name a class that is not stored. Adding it would
   * give this claim such a volume, or those claims a directory.
   */
  private boolean isTaken(String className) {
    return catalog.pendingClaims().stream()
            .anyMatch(
                other -> other.className().equals(className) && !other.ref().equals(wanted.claim()))
        || catalog.stream(Kind.VOLUME)
            .map(VolumeObject::new)
            .anyMatch(
                volume -> volume.className().equals(className) && !catalog.owns(volume.name()));
  }

  private boolean makesDirectories(ClassObject storageClass) {
    return plugin(storageClass).filter(plugin -> plugin.id().equals(LocalPlugin.ID)).isPresent()
        && storageClass.parameters().keySet().stream().allMatch("mode"::equalsIgnoreCase);
  }

  private Manifest localClass(String name) {
    Key key = Key.storageClass(name);
    String driver = volumes.runtime().plugin(LocalPlugin.ID).info().driverName();
    return ManifestReader.ofBuilt(
        key, key.newObject().put("provisioner", driver).put("allowVolumeExpansion", true));
  }

  private AccessMode defaultMode(Optional<ClassObject> storageClass) {
    return preferredOf(
        storageClass
            .flatMap(this::plugin)
            .map(plugin -> plugin.info().accessModes())
            .orElse(Set.of()));
  }

  static AccessMode preferredOf(Set<AccessMode> offered) {
    return PREFERRED_MODES.stream()
        .filter(offered::contains)
        .findFirst()
        .orElse(AccessMode.READ_WRITE_ONCE);
  }

  private Optional<PluginStatus> plugin(ClassObject storageClass) {
    return volumes.runtime().findPlugin(storageClass.provisioner());
  }
}
