package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.Parameter;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.kubernetes.CutOver;
import io.davit.core.kubernetes.CutOver.ClassChange;
import io.davit.core.kubernetes.CutOver.InTreeMount;
import io.davit.core.kubernetes.CutOver.InlineVolume;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Works out a {@link CutOver} from a survey. */
record CutOverCheck(
    Survey survey,
    Adoption adoption,
    Davit runtime,
    RemovedDriver removed,
    MigrationOptions options) {

  /** Kubernetes demands a size, which limits nothing on a volume that exists already. */
  private static final long NOMINAL_SIZE = Sizes.GIB;

  CutOver run() {
    Map<String, List<String>> lacking = new TreeMap<>();
    Set<InTreeMount> mounts = new LinkedHashSet<>();
    int inTree = 0;
    int interrupted = 0;
    for (String name : survey.subjects()) {
      ObjectNode volume = survey.latest(name);
      boolean present = survey.volumes.containsKey(name);
      boolean migrated = present && SwapMarks.isMigrated(volume);
      if (survey.isInterrupted(name)) {
        interrupted++;
      } else if (present && removed.serves(volume)) {
        inTree++;
      } else if (!migrated) {
        continue;
      }
      for (String node : survey.nodesLacking(driverName(), volume)) {
        lacking.computeIfAbsent(node, key -> new ArrayList<>()).add(name);
      }
      Instant swapped = migrated ? Survey.created(volume) : Instant.MAX;
      survey.podsUsing(volume).stream()
          .filter(pod -> survey.mountedInTree(pod, swapped))
          .forEach(pod -> mounts.add(new CutOverFindings.Mount(pod.key(), pod.node(), name)));
    }
    survey.inlineMounts.stream()
        .filter(mount -> survey.mountedInTree(mount.pod(), Instant.MAX))
        .forEach(
            one ->
                mounts.add(
                    new CutOverFindings.Mount(one.pod().key(), one.pod().node(), one.volume())));
    List<InlineVolume> inline =
        survey.inline.stream()
            .map(this::replacement)
            .sorted(Comparator.comparing(volume -> !volume.holdsDatabase()))
            .toList();
    List<ClassChange> classes =
        survey.classes.values().stream()
            .filter(one -> one.provisioner().equals(removed.provisioner()))
            .map(this::replacement)
            .toList();

    Map<String, Integer> left = new LinkedHashMap<>();
    left.put("in-tree volumes", inTree);
    left.put("interrupted volumes", interrupted);
    left.put("nodes without the driver", lacking.size());
    left.put("inline volumes", inline.size());
    left.put("classes to replace", options.keepClasses() ? 0 : classes.size());
    left.put("in-tree mounts", mounts.size());
    List<String> blockers = new ArrayList<>();
    left.values().removeIf(count -> count == 0);
    left.forEach((what, count) -> blockers.add(what + ": " + count));
    if (!survey.unreadable.isEmpty()) {
      blockers.add(
          "unchecked, for lack of the right to list: " + String.join(", ", survey.unreadable));
    }
    return new CutOverFindings(
        "1." + removed.removedIn(),
        lacking,
        inline,
        classes,
        List.copyOf(mounts),
        warnings(),
        blockers);
  }

  private List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    if (!survey.drivers.containsKey(driverName())
        && !survey.unreadable.contains(ApiResource.CSI_DRIVER.toString())) {
      warnings.add("there is no CSIDriver " + driverName() + "; install Davit's chart first");
    }
    for (ObjectNode object : survey.claims.values()) {
      ClaimObject claim = new ClaimObject(object);
      String volume = claim.volumeName().orElse("");
      if (claim.phase().equals("Lost")
          && !survey.volumes.containsKey(volume)
          && survey.entry(volume).isEmpty()) {
        warnings.add(
            ("the claim %s has lost its volume %s; if a run with another --davit-namespace was"
                    + " interrupted, repeat it")
                .formatted(Meta.key(object), volume));
      }
    }
    return warnings;
  }

  private InlineVolume replacement(Survey.Inline use) {
    String plain = plainName(use);
    String digest =
        Names.digest(
            List.of(use.kind(), use.namespace(), use.name(), use.volume(), use.source()).toString(),
            8);
    String volumeName = plain + "-" + digest;
    String claimName = isTaken(plain, use, volumeName) ? volumeName : plain;
    List<String> objects = List.of();
    Optional<String> problem = Optional.empty();
    try {
      Volume volume = adoption.inline(use.source(), volumeName, use.namespace());
      objects =
          boundPair(volume, ObjectRef.of(use.namespace(), claimName)).stream()
              .map(Json::write)
              .toList();
    } catch (StorageException e) {
      problem = Optional.of(Reasons.of(e));
    }
    return new CutOverFindings.Inline(
        use.kind() + " " + Meta.key(use.namespace(), use.name()),
        use.volume(),
        use.source().path("path").asText().replaceFirst("^/", "").equals(removed.databasePath()),
        volumeName,
        claimName,
        objects,
        problem,
        options.selects(use.namespace(), "", volumeName));
  }

  private static String plainName(Survey.Inline use) {
    return Names.safe(use.name() + "-" + use.volume(), 54);
  }

  /** Returns whether a claim of this name would give a workload another's data. */
  private boolean isTaken(String claimName, Survey.Inline use, String volumeName) {
    ObjectNode claim = survey.claims.get(Meta.key(use.namespace(), claimName));
    if (claim != null) {
      return !new ClaimObject(claim).volumeName().equals(Optional.of(volumeName));
    }
    return survey.inline.stream()
        .filter(other -> other.namespace().equals(use.namespace()) && !other.equals(use))
        .anyMatch(other -> plainName(other).equals(claimName));
  }

  /** Both name the other and no class, so neither can bind elsewhere or be provisioned. */
  private static List<ObjectNode> boundPair(Volume source, ObjectRef ref) {
    List<AccessMode> modes = List.of(AccessMode.READ_WRITE_MANY);
    ObjectNode volume =
        PersistentVolumes.write(
            source.toBuilder().sizeBytes(NOMINAL_SIZE).accessModes(modes).build());
    volume
        .withObjectProperty("spec")
        .put("persistentVolumeReclaimPolicy", VolumeObject.RETAIN)
        .put("storageClassName", "");
    PersistentVolumes.setClaim(volume, ref, "");
    ObjectNode claim = ApiResource.CLAIM.object(ref.namespace(), ref.name());
    ObjectNode spec = claim.putObject("spec").set("accessModes", Json.array(modes));
    spec.put("storageClassName", "").put("volumeName", source.name());
    spec.withObject("/resources/requests").put("storage", Sizes.format(NOMINAL_SIZE));
    return List.of(volume, claim);
  }

  private ClassChange replacement(ClassObject old) {
    ObjectNode fresh =
        ExportedObjects.forGit((ObjectNode) old.json()).put("provisioner", driverName());
    List<String> notes = new ArrayList<>();
    try {
      runtime.validate(driverName(), old.parameters());
    } catch (StorageException e) {
      notes.add(Reasons.of(e));
    }
    for (Parameter<?> parameter : runtime.plugin(removed.provisioner()).info().parameters()) {
      for (String key : old.parameters().keySet()) {
        if (parameter.isSecret() && key.equalsIgnoreCase(parameter.name())) {
          fresh.withObjectProperty("parameters").remove(key);
          notes.add("the key in " + key + " is left out; put it in a Secret that the class names");
        }
      }
    }
    GitOps.manager(old).ifPresent(tool -> notes.add(tool + " manages it; change it there"));
    return new CutOverFindings.OldClass(
        old.name(), old.isDefault(), Json.write(fresh), notes, options.selects("", old.name(), ""));
  }

  private String driverName() {
    return runtime.plugin(removed.provisioner()).info().driverName();
  }
}
