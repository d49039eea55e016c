package io.davit.core.internal.controller;

import io.davit.api.Names;
import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.AttachmentObject;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.controller.EventRecorder.Subject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Writes a node agent's events as the controller writes its own. It reads no claim. */
public final class ClaimEventWriter {
  private final ClusterApi api;
  private final EventRecorder recorder;

  public ClaimEventWriter(ClusterApi api) {
    this.api = api;
    recorder = new EventRecorder(api);
  }

  public Optional<ObjectRef> claimOf(String volume) {
    return find(volume).flatMap(VolumeObject::claim);
  }

  public Map<String, String> podNames(String namespace, String node) {
    return api.list(ApiResource.POD, namespace, "", "spec.nodeName=" + node).stream()
        .collect(Collectors.toMap(Meta::uid, Meta::name));
  }

  public boolean isAttached(Volume volume, String node) {
    // Kubernetes names each attachment so; see getAttachmentName in its CSI volume plugin.
    String name = "csi-" + Names.digest(volume.handle() + volume.driver() + node, 64);
    return api.find(ApiResource.ATTACHMENT, "", name)
        .map(AttachmentObject::new)
        .filter(attachment -> attachment.isAttached() && !attachment.isBeingDeleted())
        .isPresent();
  }

  public void write(String volume, String type, String reason, String message) {
    find(volume).ifPresent(found -> recorder.write(subject(found), type, reason, message));
  }

  private static Subject subject(VolumeObject volume) {
    return volume
        .claim()
        .map(
            claim ->
                new Subject(ApiResource.CLAIM, claim.namespace(), claim.name(), volume.claimUid()))
        .orElseGet(() -> Subject.of(ApiResource.VOLUME, volume.json()));
  }

  private Optional<VolumeObject> find(String volume) {
    // The name becomes part of a path.
    return api.find(ApiResource.VOLUME, "", ObjectRef.of("any", volume).name())
        .map(VolumeObject::new);
  }
}
