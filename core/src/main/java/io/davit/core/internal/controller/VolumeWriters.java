package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.PodObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds what can write to a volume now, through any PersistentVolume that has its handle. */
record VolumeWriters(ReconcileContext context, Volume volume) {
  /** Returns words that follow "it is", or throws if the pods cannot be seen. */
  Optional<String> any() {
    return context
        .volumesWith(volume.driver(), volume.handle())
        .flatMap(known -> context.volume(known.name()).stream())
        .filter(object -> !object.spec().path("csi").path("readOnly").asBoolean())
        .flatMap(object -> pod(object).or(() -> attachment(object)).stream())
        .findFirst();
  }

  private Optional<String> pod(VolumeObject object) {
    return object
        .claim()
        .filter(claim -> !object.isReleased())
        .flatMap(
            claim ->
                podsIn(claim.namespace()).stream()
                    .filter(pod -> new PodObject(pod).canWriteTo(claim.toString()))
                    .findFirst())
        .map(pod -> "used by the pod " + Meta.key(pod));
  }

  /** An attachment outlasts its pod, until the node has unmounted and flushed the volume. */
  private Optional<String> attachment(VolumeObject object) {
    return context
        .state()
        .attachments
        .indexed(object.name())
        .filter(any -> !object.accessModes().equals(Set.of(AccessMode.READ_ONLY_MANY)))
        .findFirst()
        .map(
            attachment ->
                "attached to the node %s by the VolumeAttachment %s"
                    .formatted(attachment.nodeName(), attachment.name()));
  }

  private List<ObjectNode> podsIn(String namespace) {
    try {
      return context.api().list(ApiResource.POD, namespace);
    } catch (StorageException e) {
      throw e.in(
          "volume %s can be copied only while no pod writes to it, so the controller must list pods"
              .formatted(volume.name()));
    }
  }
}
