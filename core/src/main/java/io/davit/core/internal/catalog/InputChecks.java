package io.davit.core.internal.catalog;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Parameter;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.manifests.Manifest;
import io.davit.core.internal.manifests.Problems;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.MemoryVolumeIndex;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.SnapshotClassObject;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeIndex;
import io.davit.core.internal.objects.VolumeMatcher;
import io.davit.core.internal.objects.VolumeObject;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The checks on input that ask plugins. They change nothing and contact nothing. */
public final class InputChecks {
  private InputChecks() {}

  /**
   * Fails with every problem of the input.
   *
   * @param catalog where to look for classes and claims that the input lacks, if anywhere
   */
  public static void run(
      List<Manifest> input, Davit runtime, Optional<Catalog> catalog, Consumer<String> notices) {
    Problems problems = new Problems();
    Map<String, ClassObject> classes = new HashMap<>();
    catalog.ifPresent(stored -> stored.classes().forEach(each -> classes.put(each.name(), each)));
    Set<String> broken = new HashSet<>();
    MemoryVolumeIndex offered = new MemoryVolumeIndex();
    Optional<Catalog> withVolumes = catalog.filter(Catalog::hasVolumes);
    CopyInputChecks copies = new CopyInputChecks(input, runtime, catalog, classes);
    for (Manifest manifest : input) {
      switch (manifest.key().kind()) {
        case CLASS -> {
          // Give the class the creation time that it will have when stored: the choice among
          // several default classes depends on it.
          ObjectNode dated = Statuses.created(manifest.json().deepCopy());
          Optional.ofNullable(classes.get(manifest.name()))
              .ifPresent(old -> Admission.keepIdentity(old.json(), dated));
          classes.put(manifest.name(), new ClassObject(dated));
          if (!problems.check(
              manifest.place(), () -> checkClass(new ClassObject(dated), runtime))) {
            broken.add(manifest.name());
          }
        }
        case VOLUME ->
            problems.check(
                manifest.place(),
                () -> {
                  runtime
                      .withNotices(notices)
                      .validate(PersistentVolumes.read(manifest.json(), runtime));
                  ObjectNode volume = manifest.json().deepCopy();
                  volume.withObjectProperty("spec").withObjectProperty("claimRef").remove("uid");
                  offered.put(new VolumeObject(volume));
                });
        case CLAIM -> {
          ClaimObject claim =
              ClaimBinder.withDefaultClass(manifest.json().deepCopy(), classes.values());
          ClassObject storageClass = classes.get(claim.className());
          boolean mayProvision =
              storageClass != null
                  && storageClass.provisions()
                  && !broken.contains(storageClass.name())
                  && claim.volumeName().isEmpty()
                  && !claim.hasSelector();
          if (claim.hasDataSource()) {
            problems.check(
                manifest.place(),
                () ->
                    copies.checkClaim(
                        claim, Optional.ofNullable(storageClass).filter(each -> mayProvision)));
          } else if (mayProvision && !takesExisting(claim, offered, withVolumes)) {
            problems.check(
                manifest.place(),
                () -> {
                  VolumeSpec request = claim.toSpec(requireNonNull(storageClass));
                  runtime.validate(request);
                  // Without a catalog, the input may be meant for another machine.
                  catalog.ifPresent(here -> MachinePlace.check(request, runtime));
                });
          }
        }
        case SNAPSHOT_CLASS ->
            problems.check(
                manifest.place(),
                () -> copies.checkClass(new SnapshotClassObject(manifest.json())));
        case SNAPSHOT ->
            problems.check(
                manifest.place(), () -> copies.checkSnapshot(new SnapshotObject(manifest.json())));
        case SECRET, ENDPOINTS -> {}
      }
    }
    problems.throwIfAny();
  }

  /** Returns the names, as the class spells them, of its parameters that hold a key. */
  static Set<String> secretParameters(ClassObject storageClass, Davit runtime) {
    Set<String> declared = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    if (storageClass.provisions()) {
      runtime.plugin(storageClass.provisioner()).info().parameters().stream()
          .filter(Parameter::isSecret)
          .forEach(parameter -> declared.add(parameter.name()));
    }
    return storageClass.parameters().keySet().stream()
        .filter(declared::contains)
        .collect(Collectors.toSet());
  }

  private static void checkClass(ClassObject storageClass, Davit runtime) {
    storageClass.allowedTopologies();
    if (storageClass.provisions()) {
      runtime.validate(storageClass.provisioner(), storageClass.parameters());
    }
  }

  private static boolean takesExisting(
      ClaimObject claim, VolumeIndex offered, Optional<Catalog> catalog) {
    return catalog
            .flatMap(stored -> stored.claim(claim.ref()))
            .flatMap(ClaimObject::volumeName)
            .isPresent()
        || Stream.concat(Stream.of(offered), catalog.stream())
            .anyMatch(index -> VolumeMatcher.find(claim, index, Optional.empty()).isPresent());
  }
}
