package io.davit.core.internal.objects;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.objects.Mismatches.NearMiss;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Says where a claim stands, from objects that may come from the catalog or from a cluster. */
public final class Explanation {
  private static final int MOST_NEAR_MISSES = 20;

  private Explanation() {}

  /** Returns lines for people: the state, then the near misses, then what provisioning does. */
  public static List<String> of(
      ClaimObject claim,
      List<ClassObject> classes,
      List<VolumeObject> volumes,
      Optional<NodeFacts> node,
      Volumes runtime) {
    String state = claim.isBeingDeleted() ? "being deleted" : claim.phase();
    String headline = Key.claim(claim.ref()) + " is " + state;
    if (!claim.is(Phase.PENDING)) {
      return List.of(
          headline + claim.volumeName().map(name -> "; its volume is " + name).orElse(""));
    }
    List<String> lines = new ArrayList<>(List.of(headline));
    MemoryVolumeIndex index = new MemoryVolumeIndex();
    volumes.forEach(index::put);
    Optional<VolumeObject> match = VolumeMatcher.find(claim, index, node);
    if (match.isPresent()) {
      lines.add("volume " + match.get().name() + " matches, and has yet to be bound");
      return lines;
    }
    List<NearMiss> misses = Mismatches.nearMisses(claim, volumes.stream(), node);
    lines.add(
        misses.isEmpty() ? "no existing volume is free for it" : "no existing volume matches:");
    misses.stream()
        .limit(MOST_NEAR_MISSES)
        .forEach(
            miss ->
                lines.add("  volume " + miss.volume() + ": " + String.join("; ", miss.reasons())));
    if (misses.size() > MOST_NEAR_MISSES) {
      lines.add("  and " + (misses.size() - MOST_NEAR_MISSES) + " more that are no closer");
    }
    Optional<ClassObject> storageClass =
        classes.stream().filter(each -> each.name().equals(claim.className())).findAny();
    try {
      VolumeSpec request = request(claim, storageClass);
      runtime.validate(request);
      lines.add(
          "class %s can provision it through %s"
              .formatted(claim.className(), request.provisioner()));
    } catch (StorageException refusal) {
      lines.add("Davit will provision none: " + refusal.getMessage());
    }
    return lines;
  }

  /** Returns what to provision for a claim that nothing matches, or fails with why nothing is. */
  public static VolumeSpec request(ClaimObject claim, Optional<ClassObject> storageClass) {
    if (claim.volumeName().isPresent()) {
      throw ErrorKind.NOT_FOUND.error(
          "spec.volumeName asks for the volume %s, which is missing or does not fit; apply it, or remove the field to get a new, empty volume",
          claim.volumeName().get());
    }
    if (claim.className().isEmpty()) {
      throw ErrorKind.NOT_FOUND.error(
          claim.takesDefaultClass()
              ? "it names no class, and there is no default class"
              : "its class is \"\", which asks for an existing volume");
    }
    if (storageClass.isEmpty()) {
      throw ErrorKind.NOT_FOUND.error("there is no class \"%s\"", claim.className());
    }
    if (!storageClass.get().provisions()) {
      throw ErrorKind.NOT_FOUND.error("class %s has no provisioner", claim.className());
    }
    return claim.toSpec(storageClass.get());
  }
}
