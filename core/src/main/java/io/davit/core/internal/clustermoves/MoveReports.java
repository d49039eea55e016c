package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.moving.OpenMove;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;

/** What an audit and an explanation say of a cluster's moves. Nothing acts on it. */
public record MoveReports(ClusterApi api) {
  /**
   * Returns the open moves.
   *
   * @param namespace Davit's own; {@code ""} for all, where a tenant may have imitated one
   * @param unreadable takes the name of each journal that cannot be read, and why
   */
  public List<OpenMove> open(String namespace, BiConsumer<String, String> unreadable) {
    return entries(namespace, unreadable).stream().map(this::info).toList();
  }

  /** Returns what there is to say of a claim that has moved, or is being moved. */
  public List<String> linesAbout(ClaimObject claim) {
    List<String> lines = new ArrayList<>();
    Optional<VolumeObject> volume =
        claim
            .volumeName()
            .flatMap(name -> api.find(ApiResource.VOLUME, "", name))
            .map(VolumeObject::new);
    volume
        .filter(own -> own.claimUid().equals(claim.uid()))
        .map(VolumeObject::className)
        .filter(name -> !name.equals(claim.className()))
        .ifPresent(
            name -> lines.add("its volume is of class " + name + ", not of the one it names"));
    if (claim.volumeName().isEmpty()) {
      return lines;
    }
    try {
      entries("", (name, why) -> {}).stream()
          .filter(entry -> entry.claimUid().equals(claim.uid()))
          .forEach(entry -> lines.add(entry.info(claim.isBeingDeleted()).describe()));
    } catch (StorageException e) {
      requireDenied(e);
      if (volume.flatMap(named -> named.annotation(WellKnownNames.MOVE)).isPresent()) {
        lines.add("it is being moved to another class; davit get moves says how far that is");
      }
    }
    return lines;
  }

  private List<MoveEntry> entries(String namespace, BiConsumer<String, String> unreadable) {
    List<MoveEntry> entries = new ArrayList<>();
    for (ObjectNode configMap :
        api.list(ApiResource.CONFIG_MAP, namespace, ClusterJournal.LABEL, "")) {
      try {
        ClusterJournal.readUnlessCopy(configMap).ifPresent(entries::add);
      } catch (StorageException e) {
        unreadable.accept("ConfigMap " + Meta.key(configMap), e.getMessage());
      }
    }
    return entries;
  }

  /** An audit needs no right to read claims. */
  private OpenMove info(MoveEntry entry) {
    try {
      return new ClusterJournal(new KubernetesMoveApi(api), "").info(entry);
    } catch (StorageException e) {
      requireDenied(e);
      return entry.info(false);
    }
  }

  private static void requireDenied(StorageException error) {
    if (error.kind() != ErrorKind.DENIED) {
      throw error;
    }
  }
}
