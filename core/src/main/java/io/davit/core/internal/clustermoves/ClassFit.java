package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.PluginInfo;
import io.davit.api.StorageException;
import io.davit.api.VolumeMode;
import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.internal.moving.Losses;
import io.davit.core.internal.moving.PlannedMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MoveRequest;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;

/** Adds to a plan what follows from the new class. */
record ClassFit(
    Davit runtime,
    PlannedMove plan,
    MoveRequest request,
    ClaimObject claim,
    VolumeObject volume,
    ClassObject target) {

  /** Notes what is known to be lost, and returns the modes to ask for unless a move has chosen. */
  Set<AccessMode> accessModes(Optional<Set<AccessMode>> chosen) {
    Optional<PluginInfo> plugin = plugin(target.provisioner());
    Set<AccessMode> kept = EnumSet.copyOf(claim.accessModes());
    if (plugin.isPresent()) {
      kept.retainAll(plugin.get().accessModes());
    } else if (request.allowsFewerAccessModes()) {
      kept.retainAll(Set.of(AccessMode.READ_WRITE_ONCE, AccessMode.READ_WRITE_ONCE_POD));
    }
    Set<AccessMode> modes =
        chosen.orElse(kept.isEmpty() ? Set.of(AccessMode.READ_WRITE_ONCE) : kept);
    Set<AccessMode> lost = EnumSet.copyOf(claim.accessModes());
    lost.removeAll(modes);
    plan.losses(new Losses(lacks(volume.driver().flatMap(this::plugin)), lacks(plugin), lost));
    if (plugin.isEmpty()) {
      plan.note(
          "%s is not one of Davit's drivers here, so what it cannot keep shows only once it has given a volume"
              .formatted(target.provisioner()));
    }
    return modes;
  }

  /**
   * Returns whether someone has chosen Retain for this volume, and notes what the policy will be.
   */
  boolean keepsRetain(Optional<ClassObject> oldClass) {
    String policy = MoveMarks.chosenPolicy(volume.json());
    boolean byHand = ClassObject.isRetainByHand(policy, oldClass);
    if (!policy.equals(target.reclaimPolicy())) {
      plan.note(
          byHand
              ? "the new volume gets the old one's reclaim policy Retain, and not its class's "
                  + target.reclaimPolicy()
              : "the reclaim policy changes from %s to %s"
                  .formatted(policy, target.reclaimPolicy()));
    }
    return byHand;
  }

  void validate(ClaimObject temporary) {
    if (!target.provisions()) {
      plan.block(
          ErrorKind.UNSUPPORTED,
          "class %s makes no volumes, and a move fills only a new one".formatted(target.name()));
    } else if (plugin(target.provisioner()).isPresent()) {
      ObjectNode withUid = temporary.json().deepCopy();
      withUid.withObjectProperty("metadata").put("uid", claim.uid());
      try {
        runtime.validate(new ClaimObject(withUid).toSpec(target));
      } catch (StorageException e) {
        plan.block(e.kind(), "class %s: %s".formatted(target.name(), e.getMessage()));
      }
    }
  }

  /** Takes the class that the claim names, and will go on naming. */
  void note(Optional<ClassObject> named) {
    if (claim.className().isEmpty()) {
      plan.note("the claim names no class, so Kubernetes will not let it grow");
    } else if (!claim.className().equals(target.name())) {
      plan.note(
          "the claim goes on naming class %s, and Kubernetes lets it grow only while that class exists and allows expansion%s"
              .formatted(
                  claim.className(),
                  named.filter(ClassObject::allowsExpansion).isPresent()
                      ? ""
                      : ", which is not so now"));
    }
    volume
        .groupId()
        .ifPresent(
            id ->
                plan.note(
                    "files of the volume's group %d go to the new volume's group; if that has none, it gets this one"
                        .formatted(id)));
    if (target.parameters().values().stream().anyMatch(value -> value.contains("${pvc.name}"))) {
      plan.note(
          "class %s uses ${pvc.name}, which will be the name of a temporary claim"
              .formatted(target.name()));
    }
  }

  private Set<FileFeature> lacks(Optional<PluginInfo> plugin) {
    return plugin
        .filter(unused -> volume.volumeMode() == VolumeMode.FILESYSTEM)
        .map(PluginInfo::cannotKeep)
        .orElse(Set.of());
  }

  /** A plugin's alias may be served by the driver that it stands in for, with other abilities. */
  private Optional<PluginInfo> plugin(String name) {
    return runtime
        .findPlugin(name)
        .map(PluginStatus::info)
        .filter(info -> !info.aliases().contains(name));
  }
}
